# docs/kubernetes.md explains these. values.schema.json refuses a name that the chart does not read.

# Required: your build of the Dockerfile's `server` target, with a tag or a digest. It holds the
# weights, so never push another build under a tag that is in use.
image: ""
imagePullSecrets: []

# Each owner gets a generated key, good for this many calls a minute.
keys:
  default: 600

# Names of your own Secrets, in the release's namespace, and the entries that each must have.
existingSecrets:
  keys: "" # `keys`, written by `glyphpress key`; and `helm-test.key`, for `helm test`
  token: "" # `token`
  redisPassword: "" # `password`, which must be fit for a URL as it is
  redisUrl: "" # `url`, of an external Redis; the chart then runs none
  tls: "" # `tls.crt` and `tls.key`; turns TLS on at the gateway

# What clients connect to: gRPC on port 50051 and the studio on 8080.
service:
  type: ClusterIP
  annotations: {}
# Names that the studio answers to, beyond localhost and the Service's.
hostNames: []
clusterDomain: cluster.local

# The five parts below also take nodeSelector, tolerations, affinity, podAnnotations,
# priorityClassName, rollingUpdate and, for the autoscaler, metrics. A part has an autoscaler if its
# maxReplicas is above its replicas.
#
# minReadySeconds grows from the gateway to Triton, so that in an upgrade an old pod outlives its
# callers. A memory limit leaves room for WORKERS processes of WORKER_MEGABYTES (4096) each.
gateway:
  replicas: 2
  maxReplicas: 4
  minReadySeconds: 10
  settings: {}
  resources:
    requests: { cpu: 500m, memory: 512Mi }
    limits: { memory: 2Gi }

glyphs:
  replicas: 2
  maxReplicas: 8
  minReadySeconds: 60
  settings: { WORKERS: 2 }
  resources:
    requests: { cpu: 2, memory: 2Gi }
    limits: { memory: 10Gi }

impression:
  replicas: 2
  maxReplicas: 4
  minReadySeconds: 60
  settings: {}
  resources:
    requests: { cpu: 250m, memory: 512Mi }
    limits: { memory: 2Gi }

layout:
  # Your build of the `server-faiss-gpu` target. With it, each replica takes a GPU to search on.
  faissGpuImage: ""
  replicas: 2
  maxReplicas: 8
  minReadySeconds: 60
  settings: { WORKERS: 2 }
  resources:
    requests: { cpu: 1, memory: 2Gi }
    limits: { memory: 10Gi }

triton:
  image: nvcr.io/nvidia/tritonserver:26.08-py3
  gpu: true # one for each replica
  replicas: 1
  maxReplicas: 1 # on GPUs, more needs `metrics`
  minReadySeconds: 120
  resources:
    requests: { cpu: 2, memory: 4Gi }
    limits: { memory: 12Gi }

# For each pod that takes a GPU.
gpu:
  resource: nvidia.com/gpu
  runtimeClassName: ""
  tolerations:
    - { key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }

# Also takes nodeSelector, tolerations, affinity, podAnnotations and priorityClassName.
redis:
  image: redis:8.2.9-alpine
  storage: 8Gi
  storageClassName: "" # the cluster's default
  # At this size Redis drops cached results, then refuses writes. Keep it to half the memory limit.
  maxMegabytes: 1024
  resources:
    requests: { cpu: 100m, memory: 1Gi }
    limits: { memory: 2Gi }

networkPolicy:
  enabled: true
  # Who may connect to the gateway, as NetworkPolicy peers. Empty: anyone. Calls still need a key.
  clients: []
  # Who may read metrics. Empty: no one.
  scrapers:
    - namespaceSelector:
        matchLabels: { kubernetes.io/metadata.name: monitoring }
  # An egress rule that lets the gateway and layout reach an external Redis.
  externalRedis:
    ports: [{ port: 6379 }]

serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}

# For `helm test` under TLS.
test:
  server: "" # HOST:PORT, if the certificate does not name NAME.NAMESPACE.svc
  caSecret: "" # a Secret with `ca.crt`, if a private authority signed the certificate
