# `docker compose up`: the API on localhost:50051 and the studio on http://localhost:8080.
# It needs no GPU. docs/compose.md says how to add one, monitoring, keys and TLS.
name: glyphpress

x-confined: &confined
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  networks: [inside]
  restart: unless-stopped
  stop_grace_period: 40s # calls drain for up to 30
  logging: { driver: local } # which rotates

x-settings: &settings
  GLYPHPRESS_HOST: 0.0.0.0
  GLYPHPRESS_PORT: 50051
  GLYPHPRESS_HEALTH_PORT: 50052
  GLYPHPRESS_METRICS_PORT: 9090
  GLYPHPRESS_NO_KEYS: "true" # only because every port is published on loopback
  GLYPHPRESS_WORKERS: ${GLYPHPRESS_WORKERS:-2}
  # Docker hands its proxy to containers, and gRPC would send calls between them through it.
  http_proxy: ""
  https_proxy: ""

x-server: &server
  <<: *confined
  # No `image`: services that build under one name race to write it.
  build: { context: ., dockerfile: deploy/Dockerfile, target: server }
  healthcheck:
    test:
      - CMD
      - python
      - -c
      - |
        import grpc
        from grpc_health.v1.health_pb2 import HealthCheckRequest
        from grpc_health.v1.health_pb2_grpc import HealthStub
        health = HealthStub(grpc.insecure_channel("127.0.0.1:50052"))
        reply = health.Check(HealthCheckRequest(), timeout=5)
        raise SystemExit(reply.status != reply.SERVING)
    interval: 10s
    start_period: 2m

services:
  gateway:
    <<: *server
    command: [serve, gateway]
    environment:
      <<: *settings
      GLYPHPRESS_HTTP_PORT: 8080
      GLYPHPRESS_GLYPHS_ADDRESS: dns:///glyphs:50051
      GLYPHPRESS_IMPRESSION_ADDRESS: dns:///impression:50051
      GLYPHPRESS_LAYOUT_ADDRESS: dns:///layout:50051
      GLYPHPRESS_REDIS: redis://redis:6379
    networks: [inside, outside]
    ports:
      - 127.0.0.1:${GLYPHPRESS_PORT:-50051}:50051
      - 127.0.0.1:${GLYPHPRESS_HTTP_PORT:-8080}:8080
    depends_on:
      glyphs: { condition: service_healthy }
      impression: { condition: service_healthy }
      layout: { condition: service_healthy }
      redis: { condition: service_healthy }

  glyphs:
    <<: *server
    command: [serve, glyphs]
    environment:
      <<: *settings
      GLYPHPRESS_TRITON: dns:///triton:8001
    depends_on:
      triton: { condition: service_healthy }

  impression:
    <<: *server
    command: [serve, impression]
    environment:
      <<: *settings
      GLYPHPRESS_TRITON: dns:///triton:8001
      GLYPHPRESS_GLYPHS_ADDRESS: dns:///glyphs:50051
    depends_on:
      glyphs: { condition: service_healthy }
      triton: { condition: service_healthy }

  layout:
    <<: *server
    command: [serve, layout]
    environment:
      <<: *settings
      GLYPHPRESS_TRITON: dns:///triton:8001
      GLYPHPRESS_REDIS: redis://redis:6379
    depends_on:
      redis: { condition: service_healthy }
      triton: { condition: service_healthy }

  triton:
    <<: *confined
    build: { context: ., dockerfile: deploy/Dockerfile, target: triton }
    command:
      - tritonserver
      - --model-repository=/models
      - --http-address=0.0.0.0
      - --http-port=8000
      - --grpc-address=0.0.0.0
      - --grpc-port=8001
      - --metrics-port=8002
    healthcheck:
      test: [CMD, curl, -fsS, --noproxy, "*", "http://127.0.0.1:8000/v2/health/ready"]
      interval: 10s
      start_period: 10m # every model is warmed up first

  redis:
    <<: *confined
    image: redis:8.2.9-alpine
    user: "999:1000" # the image's `redis`
    # A library's entry is on disk before it is acknowledged, and Redis evicts nothing.
    command: >-
      redis-server --bind 0.0.0.0 --port 6379 --protected-mode no --dir /data
      --appendonly yes --appendfsync always --save "" --maxmemory-policy noeviction
    volumes: ["libraries:/data"]
    healthcheck:
      test: [CMD, redis-cli, -e, -u, "redis://127.0.0.1:6379", ping]
      interval: 10s
      start_period: 2m

networks:
  inside: { internal: true } # no route in or out
  outside: {} # Docker publishes no port of a container that is only on internal networks

volumes:
  libraries: {}
