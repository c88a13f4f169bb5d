import base64
import contextlib
import itertools
import json
import os
import re
import shutil
import subprocess
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import click
import cluster
import pytest
import redis
import trustme
import yaml
from deploy import control_plane
from deploy.control_plane import until
from deploy.helm_release import CHART, Release, container, part_of, selects
from support import ROOT, free_port

from glyphpress import __version__, key_files
from glyphpress.cli import glyphpress
from glyphpress.gateway.keys import Keys
from glyphpress.runtime import exposure, server
from glyphpress.runtime.settings import Settings

OLD, NEW, FAISS = (f"registry.test:5000/glyphpress:{tag}" for tag in ("1", "2", "1-faiss"))
SERVERS = ("gateway", "glyphs", "impression", "layout")
STRANGER = {"metadata": {"labels": {}}}
VALUES = yaml.safe_load((CHART / "values.yaml").read_text())
QUEUE = {"metric": {"name": "queue"}, "target": {"type": "AverageValue", "averageValue": "4"}}
EVERY_OPTION = {
    "image": f"registry.test/glyphpress@sha256:{'0' * 64}",
    "imagePullSecrets": [{"name": "registry"}],
    "existingSecrets": dict.fromkeys(("keys", "token", "redisUrl", "tls"), "own"),
    "service": {"type": "LoadBalancer", "annotations": {"internal": "true"}},
    "hostNames": ["fonts.example.com"],
    "gateway": {"settings": {"CACHE_MEGABYTES": 0, "MAX_CALLS": 2_000_000}},
    "glyphs": {"settings": {"WORKER_SECONDS": 90.5, "WORKER_MEGABYTES": 2048}},
    "impression": {"replicas": 1, "maxReplicas": 1, "podAnnotations": {"team": "type"}},
    "layout": {"faissGpuImage": FAISS, "tolerations": [{"key": "spot", "operator": "Exists"}]},
    "triton": {
        "maxReplicas": 3,
        "metrics": [{"type": "Pods", "pods": QUEUE}],
        "nodeSelector": {"pool": "gpu"},
        "rollingUpdate": {"maxSurge": 0, "maxUnavailable": 1},
    },
    "gpu": {"runtimeClassName": "nvidia"},
    "networkPolicy": {"clients": [{"podSelector": {"matchLabels": {"app": "shop"}}}]},
    "serviceMonitor": {"enabled": True, "labels": {"release": "prometheus"}},
    "test": {"caSecret": "own"},
}


@pytest.fixture(scope="module")
def plane(needs, tmp_path_factory):
    for program in control_plane.PROGRAMS:
        needs((control_plane.BIN / program).exists(), f"{program} is missing: run `make tools`")
    with control_plane.running(tmp_path_factory.mktemp("kubernetes")) as running:
        yield running


@pytest.fixture(scope="module")
def default(plane):
    (release := Release(plane, "plain")).helm("install", image=OLD)
    return release.look(6)


@pytest.fixture(scope="module")
def custom(plane):
    """With the longest name that Helm takes."""
    release, authority = Release(plane, "custom", "x" * 53), trustme.CA()
    issued = authority.issue_cert("fonts.example.com")
    entries = {
        "keys": f"ada {key_files.digest('for tests')} 60\n".encode(),
        "helm-test.key": b"for tests",
        "token": b"a token",
        "url": b"rediss://redis.example.com:6379",
        "tls.crt": issued.cert_chain_pems[0].bytes(),
        "tls.key": issued.private_key_pem.bytes(),
        "ca.crt": authority.cert_pem.bytes(),
    }
    data = {name: base64.b64encode(value).decode() for name, value in entries.items()}
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    monitors = {
        "group": "monitoring.coreos.com",
        "scope": "Namespaced",
        "names": {"kind": "ServiceMonitor", "plural": "servicemonitors"},
        "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
    }
    crd = "servicemonitors.monitoring.coreos.com"
    plane.create(
        thing("v1", "Secret", "own", "custom", data=data),
        thing("node.k8s.io/v1", "RuntimeClass", "nvidia", handler="nvidia"),
        thing("apiextensions.k8s.io/v1", "CustomResourceDefinition", crd, spec=monitors),
    )
    until(lambda: crd in plane.attempt("kubectl", "api-resources", "-oname").stdout)
    release.helm("install", **EVERY_OPTION)
    return release.look(5)


@pytest.fixture(params=["default", "custom"])
def release(request):
    return request.getfixturevalue(request.param)


def thing(version, kind, name, namespace=None, **rest):
    metadata = {"name": name, "namespace": namespace}
    return {"apiVersion": version, "kind": kind, "metadata": metadata, **rest}


def settings_of(release, part, root):
    _, env = release.launch(release.one("Pod", part), root)
    given = {name: value for name, value in env.items() if name.startswith("GLYPHPRESS_")}
    assert set(given) <= {f"GLYPHPRESS_{name.upper()}" for name in Settings.model_fields}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "environ", given)
        return Settings()


def parsed(words):
    """The CLI's reading of a command, which is not run."""
    context = click.Context(command := glyphpress)
    while isinstance(command, click.Group):
        name, command, words = command.resolve_command(context, words)
    return command.make_context(name, words, context).params


def build_of(pod):
    return (pod["spec"].get("initContainers") or [container(pod)])[0]["image"]


def check_wiring(release):
    """Each address leads only to pods with the caller's weights, and nothing else gets through."""
    pods, wanted = release.all("Pod"), set()
    for pod in pods:
        for found, port in release.calls(pod):
            assert len({part_of(other) for other in found}) == 1
            for other in found:
                assert port in [one["containerPort"] for one in container(other)["ports"]]
                assert part_of(other) == "redis" or build_of(other) == build_of(pod)
                wanted.add((id(pod), id(other), port))
    ports = 6379, 8000, 9090, 50051, 50052
    assert wanted == {
        (id(pod), id(other), port)
        for pod, other, port in itertools.product([*pods, STRANGER], pods, ports)
        if (part_of(other), port) != ("gateway", 50051) and release.allows(pod, other, port)
    }


def test_the_api_server_enforces_the_restricted_level(plane, default):
    done = plane.attempt("kubectl", "-n", "plain", "run", "loose", f"--image={OLD}")
    assert 'violates PodSecurity "restricted' in done.stderr
    assert done.returncode


def test_every_pod_is_confined(release):
    for pod in release.all("Pod"):
        spec = pod["spec"]
        assert (spec["automountServiceAccountToken"], spec["enableServiceLinks"]) == (False, False)
        for one in (*spec["containers"], *spec.get("initContainers", ())):
            assert one["securityContext"]["readOnlyRootFilesystem"]
            assert one["resources"]["limits"]["memory"]


@pytest.mark.parametrize("part", SERVERS)
def test_the_code_reads_the_commands_and_settings(release, part, tmp_path):
    settings, spec = settings_of(release, part, tmp_path), container(release.one("Pod", part))
    assert parsed(spec["args"])["part"] == part
    exposure.check(settings, part == "gateway")
    assert settings.token
    assert not settings.no_keys
    assert bool(settings.triton) == (part != "gateway")
    assert bool(settings.redis) == (part in ("gateway", "layout"))
    listening = {settings.port, settings.metrics_port, settings.http_port} - {None}
    assert {port["containerPort"] for port in spec["ports"]} == listening
    for kind, service in (("startup", "liveness"), ("liveness", "liveness"), ("readiness", "")):
        assert spec[f"{kind}Probe"]["grpc"] == {"port": settings.health_port, "service": service}


def test_a_stopping_pod_has_time_to_drain_and_outlives_its_callers(default):
    def stop_seconds(pod):
        pause = container(pod).get("lifecycle", {}).get("preStop", {"sleep": {"seconds": 0}})
        return pause["sleep"]["seconds"] + server.DRAIN_SECONDS

    def kept_seconds(part):
        return default.one("Deployment", part)["spec"]["minReadySeconds"]

    for part in SERVERS:
        pod = default.one("Pod", part)
        assert pod["spec"]["terminationGracePeriodSeconds"] > stop_seconds(pod)
        for callee in {"gateway": SERVERS[1:]}.get(part, ["triton"]):
            assert kept_seconds(callee) > kept_seconds(part) + stop_seconds(pod)


def test_the_schema_offers_only_settings_that_exist():
    schema = json.loads((CHART / "values.schema.json").read_text())
    offered = schema["definitions"]["settings"]["properties"]
    assert {name.lower() for name in offered} <= set(Settings.model_fields)


def test_values_reach_the_gateway(custom, tmp_path):
    settings = settings_of(custom, "gateway", tmp_path)
    assert (settings.cache_megabytes, settings.max_calls) == (0, 2_000_000)
    assert (settings.token, settings.redis) == ("a token", "rediss://redis.example.com:6379")
    assert "fonts.example.com" in settings.host_names.split(",")
    assert all(exposure.tls(settings))
    assert list(custom.secrets()) == ["own"]


def test_the_gateway_takes_the_generated_key_and_holds_only_its_hash(default, tmp_path):
    settings = settings_of(default, "gateway", tmp_path)
    key = default.secrets()["glyphpress-keys"]["default.key"].decode()
    assert Keys(settings.keys).identify({"authorization": f"Bearer {key}"}) == "default"
    assert not any(key in file.read_text() for file in settings.keys.parent.iterdir())


def test_parts_reach_what_they_call_and_nothing_else(release):
    check_wiring(release)
    assert len(list(release.calls(release.one("Pod", "gateway")))) >= 3


def test_who_may_connect(default, custom):
    shop = {"metadata": {"labels": {"app": "shop"}}}
    assert default.allows(STRANGER, default.one("Pod", "gateway"), 50051)
    assert not custom.allows(STRANGER, custom.one("Pod", "gateway"), 50051)
    assert custom.allows(shop, custom.one("Pod", "gateway"), 8080)
    assert custom.allows(custom.one("Pod", "layout"), STRANGER, 6379)
    assert not default.allows(default.one("Pod", "layout"), STRANGER, 6379)


def test_gpus_go_to_triton_and_to_layout_on_faiss_gpu(default, custom):
    def on_gpus(release):
        return {
            part_of(pod)
            for pod in release.all("Pod")
            if container(pod)["resources"]["limits"].get("nvidia.com/gpu") == "1"
            and VALUES["gpu"]["tolerations"][0] in pod["spec"]["tolerations"]
        }

    assert (on_gpus(default), on_gpus(custom)) == ({"triton"}, {"triton", "layout"})
    layout = custom.one("Pod", "layout")
    assert (container(layout)["image"], build_of(layout)) == (FAISS, EVERY_OPTION["image"])


def test_replicas_autoscalers_and_budgets_agree(plane, release):
    manifest = yaml.safe_load_all(
        plane.run("helm", "-n", release.namespace, "get", "manifest", release.name)
    )
    fixed = {part_of(o) for o in manifest if o["kind"] == "Deployment" and "replicas" in o["spec"]}
    scalers, budgets = release.all("HorizontalPodAutoscaler"), release.all("PodDisruptionBudget")
    assert len(fixed) == 1
    assert set(map(part_of, scalers)) == set(map(part_of, budgets)) == {*SERVERS, "triton"} - fixed
    for scaler in scalers:
        target = release.one("Deployment", part_of(scaler))["metadata"]["name"]
        assert scaler["spec"]["scaleTargetRef"]["name"] == target
    for budget, pod in itertools.product(budgets, release.all("Pod")):
        assert selects(budget["spec"]["selector"], pod) == (part_of(pod) == part_of(budget))


def test_the_service_monitor_finds_each_pod_once(plane, custom):
    (monitor,) = (one["spec"] for one in plane.get("custom", "servicemonitors"))
    scraped = [
        part_of(pod)
        for service, pod in itertools.product(custom.all("Service"), custom.all("Pod"))
        if selects(monitor["selector"], service)
        and monitor["endpoints"][0]["port"] in [port["name"] for port in service["spec"]["ports"]]
        and selects({"matchLabels": service["spec"]["selector"]}, pod)
    ]
    assert sorted(scraped) == [*SERVERS, "triton"]


def test_helm_test_runs_commands_that_the_gateway_would_take(plane, release, tmp_path):
    settings, seen = settings_of(release, "gateway", tmp_path), {}
    with ThreadPoolExecutor() as pool:
        testing = pool.submit(release.helm, "test")

        def finished():
            for pod in plane.get(release.namespace, "pods"):
                if part_of(pod) == "test" and pod["metadata"]["name"] not in seen:
                    seen[pod["metadata"]["name"]] = pod
                    plane.report(pod, {"phase": "Succeeded"})
            return testing.done()

        until(finished)
        testing.result()
    assert len(seen) == 3
    for pod in seen.values():
        words, env = release.launch(pod, tmp_path)
        assert parsed(words)["server"].startswith("grpcs://") == bool(settings.tls_cert)
        assert ("GLYPHPRESS_TLS_CA" in env) == bool(settings.tls_cert)
        assert Keys(settings.keys).identify({"authorization": f"Bearer {env['GLYPHPRESS_KEY']}"})
        assert release.allows(pod, release.one("Pod", "gateway"), settings.port)


def test_upgrade_and_rollback_keep_secrets_and_never_mix_weights(plane, default):
    release, cpu = Release(plane, "changing"), ("-f", CHART / "values-cpu.yaml")
    release.helm("install", *cpu, image=OLD)
    first, store = release.look(6).secrets(), release.one("Pod", "redis")["metadata"]["uid"]
    assert "nvidia.com" not in json.dumps(release.all("Pod"))
    assert not any(entries in default.secrets().values() for entries in first.values())

    def finish(image):
        release.make_ready()
        assert {build_of(p) for p in release.look(6).all("Pod") if part_of(p) != "redis"} == {image}
        assert release.one("Pod", "redis")["metadata"]["uid"] == store
        check_wiring(release)

    finish(OLD)
    release.helm("upgrade", *cpu, image=NEW, keys={"ada": 1_000_000})
    second = release.look(11).secrets()  # both builds, until the new one is ready
    check_wiring(release)
    assert re.search(rb"^ada \w{64} 1000000$", second["glyphpress-keys"].pop("keys"), re.M)
    assert second["glyphpress-keys"].pop("ada.key")
    assert all(entries.items() <= first[name].items() for name, entries in second.items())
    finish(NEW)

    release.helm("rollback")
    assert release.look(11).secrets() == first
    for pod, other in itertools.permutations(release.all("Pod"), 2):
        if part_of(other) != "gateway" and release.allows(pod, other, 50051):
            assert build_of(pod) == build_of(other)
    finish(OLD)
    release.helm("uninstall")
    assert not plane.get("changing", "deployments,services,secrets,networkpolicies")


@contextlib.contextmanager
def started(command, env):
    with subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


def test_redis_takes_its_arguments_and_keeps_libraries(needs, default, tmp_path):
    needs(shutil.which("redis-server"), "redis-server is not installed")
    pod, port = default.one("Pod", "redis"), str(free_port())
    command, env = default.launch(pod, tmp_path)
    program, *probe = container(pod)["readinessProbe"]["exec"]["command"]
    probe, env = [program, "-p", port, *probe], os.environ | env
    url = settings_of(default, "layout", tmp_path).redis.split("@")[0] + f"@127.0.0.1:{port}"
    command = [{"6379": port, "/data": tmp_path}.get(word, word) for word in command]
    with started([*command, "--bind", "127.0.0.1"], env) as process:
        until(lambda: process.poll() or not subprocess.run(probe, env=env).returncode)
        with redis.from_url(url) as client:
            config = client.config_get()
        with pytest.raises(redis.AuthenticationError):
            redis.from_url(f"redis://127.0.0.1:{port}").ping()
    assert (config["appendonly"], config["appendfsync"]) == ("yes", "always")
    assert not config["maxmemory-policy"].startswith("allkeys")


def test_triton_takes_its_arguments_and_answers_its_probes(needs, default, tmp_path):
    needs(cluster.TRITON.exists(), "Triton is missing: run `make tools`")
    spec, (command, env) = container(default.one("Pod", "triton")), cluster.triton_command(tmp_path)
    (empty := tmp_path / "models").mkdir()
    ports = {port: free_port() for port in (8000, 9090, 50051)}
    for word in spec["args"][1:]:
        word = re.sub(r"(?<=-port=)\d+", lambda port: str(ports[int(port[0])]), word)
        command.append(word.replace("=/models", f"={empty}"))
    command += [f"--{kind}-address=127.0.0.1" for kind in ("http", "grpc", "metrics")]
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def answers(port, path, **_):
        assert process.poll() is None
        with contextlib.suppress(OSError), direct.open(f"http://127.0.0.1:{ports[port]}{path}"):
            return True

    with started(command, env) as process:
        until(lambda: answers(9090, "/metrics"))
        for kind in ("startup", "liveness", "readiness"):
            assert answers(**spec[f"{kind}Probe"]["httpGet"])


@pytest.mark.parametrize(
    ("setting", "named"),
    [
        ("image=", "set `image`"),
        ("image=registry.test:5000/glyphpress", "image"),
        ("image=glyphpress:latest", "image"),
        ("glyph.replicas=3", "glyph"),
        ("glyphs.replica=3", "replica"),
        ("glyphs.faissGpuImage=faiss:1", "faissGpuImage"),
        ("gateway.settings.NO_KEYS=true", "NO_KEYS"),
        ("keys.two words=5", "two words"),
        ("triton.maxReplicas=2", "triton.metrics"),
    ],
)
def test_a_wrong_value_is_refused_by_name(plane, setting, named):
    done = plane.attempt("helm", "template", CHART, f"--set=image={OLD}", f"--set={setting}")
    assert done.returncode
    assert named in done.stderr


def test_the_chart_lints_and_takes_the_manual_s_values(plane):
    examples = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/kubernetes.md").read_text(), re.S)
    assert examples
    plane.run("helm", "lint", "--strict", CHART, f"--set=image={OLD}")
    for values in map(yaml.safe_load, examples):
        plane.run("helm", "template", CHART, f"--set=image={OLD}", "-f", "-", given=values)


def test_versions_agree_with_the_rest_of_the_repository():
    dockerfile = (ROOT / "deploy/Dockerfile").read_text()
    compose = yaml.safe_load((ROOT / "compose.yaml").read_text())
    assert f"FROM {VALUES['triton']['image']} " in dockerfile
    assert VALUES["redis"]["image"] == compose["services"]["redis"]["image"]
    assert yaml.safe_load((CHART / "Chart.yaml").read_text())["version"] == __version__
