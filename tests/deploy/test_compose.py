"""No container is run. What Compose declares is started as processes instead, and called."""

import json
import os
import re
import shutil
import subprocess
from collections import defaultdict
from contextlib import ExitStack, contextmanager
from copy import copy
from graphlib import TopologicalSorter
from urllib.request import urlopen

import cluster
import grpc
import pytest
import trustme
import yaml
from deploy.test_images import BIN, environment, instructions, serves_all
from support import GLYPHPRESS, ROOT, TOOLS

from glyphpress.client import Client, materials
from glyphpress.runtime.settings import Settings

COMPOSE = TOOLS / "conda/bin/docker-compose"
PHOTO = ROOT / "examples/flask.png"


@pytest.fixture(scope="module")
def config(needs):
    needs(COMPOSE.exists(), "docker-compose is not installed: make tools")

    def read(*overrides):
        files = [f"--file={file}" for file in ("compose.yaml", *overrides)]
        command = [COMPOSE, *files, f"--env-file={os.devnull}", "config", "--format=json"]
        return json.loads(subprocess.check_output(command, cwd=ROOT, env={}))

    return read


class Project:
    """Each container's ports become free ones on loopback, and its volumes folders."""

    def __init__(self, config, folder, repository):
        self.services, self.folder, self.repository = config["services"], folder, repository
        self.ports = defaultdict(cluster.free_port)  # by service, and port in its container

    def address(self, name, port):
        return f"127.0.0.1:{self.ports[name, int(port)]}"

    def published(self, port):
        """Where a port of the host leads."""
        ((name, target),) = (
            (name, one["target"])
            for name, service in self.services.items()
            for one in service.get("ports", ())
            if int(one["published"]) == port
        )
        return self.address(name, target)

    def _folders(self, name):
        """By where they are in the container. Any other path there is an error."""
        folders = {"/models": self.repository, "/tmp": self.folder / "tmp"}
        for volume in self.services[name].get("volumes", ()):
            folders[volume["target"]] = self.folder / volume["source"]
        for folder in folders.values():
            folder.mkdir(exist_ok=True)
        return folders

    def _local(self, name, text, key=""):
        """A word of a command or a variable's value. `key` is the word before, or the name."""
        if re.search(r"[-_]port$", key, re.I):
            return str(self.ports[name, int(text)])
        if option := re.fullmatch(r"(--[\w-]+)=(.*)", text):
            return f"{option[1]}={self._local(name, option[2], option[1])}"
        if path := re.fullmatch(r"(/\w+)(.*)", text):
            return f"{self._folders(name)[path[1]]}{path[2]}"
        networks = self.services[name]["networks"].keys()
        hosts = {one: one for one, its in self.services.items() if networks & its["networks"]}
        hosts["127.0.0.1"] = name
        text = re.sub(r"([\w.]+):(\d+)", lambda at: self.address(hosts[at[1]], at[2]), text)
        return text.replace("0.0.0.0", "127.0.0.1")

    def _command(self, name, words):
        return [self._local(name, *pair) for pair in zip(words, ["", *words], strict=False)]

    def part(self, name):
        service, env = self.services[name], {"PATH": f"{BIN}:{os.environ['PATH']}"}
        command, declared = self._command(name, service["command"]), service.get("environment", {})
        if name == "triton":
            start, env = cluster.triton_command(self.folder)
            command[:1] = start
        elif target := service.get("build", {}).get("target"):
            command[:0] = instructions(target, "ENTRYPOINT")[-1][0].strip("[]").split()
            declared = environment(target) | declared
        env |= {key: self._local(name, value, key) for key, value in declared.items()}
        kind, *check = self._command(name, service["healthcheck"]["test"])
        assert kind == "CMD"

        def is_healthy():
            return subprocess.run(check, env=env, capture_output=True).returncode == 0

        return cluster.Part(self.folder / f"{name}.log", "", command, env, is_healthy)

    @contextmanager
    def up(self, names):
        """Each starts when those that it depends on are healthy, and stops before they do."""
        self.parts = parts = {name: self.part(name) for name in names}
        order = TopologicalSorter(
            {name: parts.keys() & self.services[name].get("depends_on", ()) for name in parts}
        )
        order.prepare()
        with ExitStack() as stack:
            while ready := order.get_ready():
                for name in ready:
                    stack.callback(parts[name].start().stop)
                for name in ready:
                    parts[name].wait()
                    order.done(name)
            yield parts
        assert not [name for name, part in parts.items() if part.process.returncode]


@pytest.fixture(scope="module")
def project(needs, config, repository, triton, tmp_path_factory):
    """All of it, but with the tests' shared Triton."""
    needs(shutil.which("redis-server"), "Redis is not installed")
    project = Project(config(), tmp_path_factory.mktemp("compose"), repository)
    project.ports["triton", 8001] = int(triton.rpartition(":")[2])
    with project.up(project.services.keys() - {"triton"}):
        yield project


@pytest.fixture(scope="module")
def client(project):
    with Client(project.published(50051), timeout=300) as connected:
        yield connected


def scraped(project, job):
    """The pages that Prometheus's own configuration finds."""
    jobs = yaml.safe_load((ROOT / "deploy/prometheus/prometheus.yaml").read_text())
    ((found,),) = (
        one["dns_sd_configs"] for one in jobs["scrape_configs"] if one["job_name"] == job
    )
    return {
        name: page(f"{project.address(name, found['port'])}/metrics") for name in found["names"]
    }


def page(where):
    with urlopen(f"http://{where}", timeout=60) as reply:
        return reply.read().decode()


def test_every_container_is_confined_pinned_and_published_on_loopback_only(config):
    whole = config("compose.gpu.yaml")
    assert whole["networks"]["inside"]["internal"]
    for name, service in whole["services"].items():
        assert (service["read_only"], service["cap_drop"]) == (True, ["ALL"]), name
        assert {port.get("host_ip") for port in service.get("ports", ())} <= {"127.0.0.1"}, name
        assert ("ports" in service) == (service["networks"].keys() != {"inside"}), name
        if "build" not in service:
            assert re.search(r":v?\d+\.\d+\.\d+", service["image"]), name
            assert int(service["user"].split(":")[0]) > 0, name


def test_only_the_override_asks_for_a_gpu(config):
    assert "gpu" not in json.dumps(config()).replace(str(ROOT), "")
    resources = config("compose.gpu.yaml")["services"]["triton"]["deploy"]["resources"]
    assert resources["reservations"]["devices"][0]["capabilities"] == ["gpu"]


def test_the_settings_exist_and_allow_listening_beyond_the_container(config):
    """The processes below listen on loopback, so they would start without NO_KEYS too."""
    for name in ("gateway", *cluster.SERVICES):
        declared = environment("server") | config()["services"][name]["environment"]
        ours = {key.partition("_")[2].lower() for key in declared if key.startswith("GLYPHPRESS_")}
        assert ours <= Settings.model_fields.keys()
        assert (declared["GLYPHPRESS_HOST"], declared["GLYPHPRESS_NO_KEYS"]) == ("0.0.0.0", "true")


def test_triton_takes_its_flags_and_is_healthy(needs, config, repository, tmp_path):
    """With one small model, as the other tests share a Triton that has them all."""
    needs(cluster.TRITON.exists(), "Triton is not installed: make tools")
    needs(shutil.which("curl"), "curl is not installed")
    shutil.copytree(repository / "locator", tmp_path / "models/locator")
    project = Project(config(), tmp_path, tmp_path / "models")
    with project.up(["triton"]) as parts:
        target = project.part("glyphs").env["GLYPHPRESS_TRITON"].removeprefix("dns:///")
        with cluster.InferenceServerClient(target) as client:
            assert client.is_model_ready("locator")
        watched = (ROOT / "deploy/prometheus/alerts.yaml", *ROOT.glob("deploy/grafana/*/*.json"))
        names = set(re.findall(r"nv_inference\w+", "".join(path.read_text() for path in watched)))
        assert names <= set(re.findall(r"\w+", scraped(project, "triton")["triton"]))
    assert not parts["triton"].is_ready()


def test_the_published_ports_serve_with_no_key(project, client, hand):
    assert "<title>" in page(project.published(8080))
    first, again = (client.generate_glyphs(hand, "봄") for _ in range(2))
    assert first == again
    assert client.generate_impression_font("bold", "Sale").data
    assert client.generate_layout(["Sale"], materials(PHOTO)).candidates
    pages = scraped(project, "glyphpress")
    for name in ("gateway", *cluster.SERVICES):
        assert re.search(rf'^glyphpress_calls_total.*server="{name}"', pages[name], re.M)
    assert 'glyphpress_cache_lookups_total{outcome="hit"} 1' in pages["gateway"]


def test_a_library_survives_in_its_volume(project, client):
    layout = client.generate_layout(["Sale"], materials(PHOTO)).candidates[0].layout
    added = client.add_example("shop", PHOTO, layout)
    lost = [project.parts["redis"], project.parts["layout"]]
    for part in lost:
        part.stop(kill=True)
        assert not part.is_ready()
    assert list((project.folder / "libraries").rglob("*.aof"))
    for part in lost:
        part.start().wait()
    gateway = copy(project.parts["gateway"])  # which is healthy while any service is
    gateway.is_ready = lambda: serves_all(project.published(50051))
    gateway.wait()
    assert [example.id for example in client.export_examples("shop")] == [added]


def test_the_manual_s_override_adds_keys_and_tls(config, project, tmp_path):
    (text,) = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/compose.md").read_text(), re.S)
    (override := tmp_path / "keys.yaml").write_text(text.replace("/srv/glyphpress", str(tmp_path)))
    command = [*GLYPHPRESS, "key", "shop", "--keys", tmp_path / "keys"]
    key = subprocess.check_output(command, text=True).strip()
    (authority := trustme.CA()).cert_pem.write_to_path(trusted := tmp_path / "ca.pem")
    certificate = authority.issue_cert("127.0.0.1")
    certificate.cert_chain_pems[0].write_to_path(tmp_path / "cert.pem")
    certificate.private_key_pem.write_to_path(tmp_path / "key.pem")

    public = Project(config(override), tmp_path, project.repository)
    public.ports |= {at: port for at, port in project.ports.items() if at[0] != "gateway"}
    address = f"grpcs://{public.published(50051)}"
    with (
        public.up(["gateway"]),
        Client(address, 60, key=key, tls_ca=trusted) as known,
        Client(address, 60, tls_ca=trusted) as stranger,
    ):
        assert known.list_libraries() == []
        with pytest.raises(grpc.RpcError) as refusal:
            stranger.list_libraries()
        assert refusal.value.code() == grpc.StatusCode.UNAUTHENTICATED
