"""The whole cluster as processes on this machine, with a real Triton and a real Redis.

`make cluster` runs it. Tests and benchmarks import it, to stop and start its parts.
"""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import sys
import sysconfig
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import click
import grpc
import psutil
import redis
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub
from tritonclient.grpc import InferenceServerClient
from tritonclient.utils import InferenceServerException

from glyphpress.app import SERVICES

HERE = Path(__file__).parent
WHEEL = HERE.parents[1] / ".tools/triton"
TRITON = WHEEL / "pytriton/tritonserver"
GLYPHPRESS = [sys.executable, "-m", "glyphpress"]
_START_SECONDS = 300


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def export(target: Path, *options: str) -> Path:
    subprocess.run([*GLYPHPRESS, "export", "all", "-o", target, *options], check=True)
    return target


def triton_command(scratch: Path) -> tuple[list[str], dict[str, str]]:
    """The start of a command line for the Triton in NVIDIA's wheel, and its environment."""
    backends = scratch / "backends"
    if not backends.exists():
        shutil.copytree(TRITON / "backends/python", backends / "python")
        stubs = TRITON / "python_backend_stubs" / sysconfig.get_python_version()
        shutil.copy(stubs / "triton_python_backend_stub", backends / "python")
        (backends / "pytorch").mkdir()
        shutil.copy(HERE / "torchscript_shim.py", backends / "pytorch/model.py")
    libraries = sysconfig.get_config_var("LIBDIR"), str(WHEEL / "nvidia_pytriton.libs")
    return [str(TRITON / "bin/tritonserver"), f"--backend-directory={backends}"], os.environ | {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "LD_LIBRARY_PATH": ":".join(libraries),
    }


def serves(address: str, service: str = "") -> bool:
    with grpc.insecure_channel(address, [("grpc.use_local_subchannel_pool", 1)]) as channel:
        reply = HealthStub(channel).Check(HealthCheckRequest(service=service), timeout=2)
    return reply.status == HealthCheckResponse.SERVING


@dataclass
class Part:
    log: Path
    address: str
    command: list[str]
    env: Mapping[str, str]
    is_ready: Callable[[], bool]
    metrics: str = ""  # its URL
    process: subprocess.Popen[bytes] | None = field(default=None, init=False)

    def start(self) -> "Part":
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self.command, env=self.env, stdout=log, stderr=log, start_new_session=True
            )
        return self

    def wait(self) -> "Part":
        until = time.monotonic() + _START_SECONDS
        while self.process and self.process.poll() is None and time.monotonic() < until:
            with contextlib.suppress(grpc.RpcError, InferenceServerException, redis.RedisError):
                if self.is_ready():
                    return self
            time.sleep(0.1)
        raise click.ClickException(
            f"{self.log.stem} did not start:\n{self.log.read_text()[-2000:]}"
        )

    def family(self) -> list[psutil.Process]:
        if not self.process or self.process.poll() is not None:
            return []
        return [parent := psutil.Process(self.process.pid), *parent.children(recursive=True)]

    def stop(self, kill: bool = False) -> None:
        """By default it may finish its calls."""
        for process in self.family()[: None if kill else 1]:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.send_signal(signal.SIGKILL if kill else signal.SIGTERM)
        if self.process:
            self.process.wait()


def triton(folder: Path, repository: Path) -> Part:
    (command, env), port = triton_command(folder), free_port()
    command += [f"--model-repository={repository}", f"--grpc-port={port}"]
    command += ["--grpc-address=127.0.0.1", "--allow-http=false", "--allow-metrics=false"]
    address = f"127.0.0.1:{port}"

    def is_ready() -> bool:
        with InferenceServerClient(
            address, channel_args=[("grpc.use_local_subchannel_pool", 1)]
        ) as client:
            return client.is_server_ready(client_timeout=2)

    return Part(folder / "triton.log", address, command, env, is_ready)


def store(folder: Path) -> Part:
    port = free_port()
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--dir", str(folder)]
    command += ["--appendonly", "yes", "--appendfsync", "always", "--save", ""]
    url = f"redis://127.0.0.1:{port}"
    return Part(folder / "redis.log", url, command, os.environ, redis.Redis.from_url(url).ping)


def server(folder: Path, label: str, settings: Mapping[str, object]) -> Part:
    """`label` is the part's name, and then a dash and anything."""
    own = {"port": free_port(), "metrics_port": free_port(), **settings, "host": "127.0.0.1"}
    env = os.environ | {f"GLYPHPRESS_{name.upper()}": str(value) for name, value in own.items()}
    address, command = f"127.0.0.1:{own['port']}", [*GLYPHPRESS, "serve", label.split("-")[0]]
    probed = f"127.0.0.1:{own.get('health_port', own['port'])}"
    metrics = f"http://127.0.0.1:{own['metrics_port']}/metrics"
    return Part(folder / f"{label}.log", address, command, env, lambda: serves(probed), metrics)


@contextlib.contextmanager
def running(
    folder: Path,
    repository: Path,
    replicas: Mapping[str, int] = dict.fromkeys(SERVICES, 1),
    gateway: Mapping[str, object] = {"http_port": 0},
    **settings: object,
) -> Iterator[dict[str, Part]]:
    """The parts, by names such as "gateway" and "glyphs-1". A `triton` setting starts none."""
    parts = {"redis": store(folder)}
    if "triton" not in settings:
        parts["triton"] = triton(folder, repository)
        settings["triton"] = parts["triton"].address
    settings |= {
        "redis": parts["redis"].address,
        "models": repository,
        "token": os.urandom(16).hex(),
    }
    for name, count in replicas.items():
        labels = [f"{name}-{number + 1}" for number in range(count)]
        parts |= {label: server(folder, label, settings) for label in labels}
        settings[f"{name}_address"] = "ipv4:" + ",".join(parts[label].address for label in labels)
    parts["gateway"] = server(folder, "gateway", {**settings, **gateway})
    with contextlib.ExitStack() as stack:
        # The parts are in sessions of their own, and so would outlive a plain SIGTERM.
        before = signal.signal(signal.SIGTERM, signal.default_int_handler)
        stack.callback(signal.signal, signal.SIGTERM, before)
        for part in parts.values():
            stack.callback(part.start().stop)
        for part in parts.values():
            part.wait()
        time.sleep(2)  # for the gateway to have found them all
        yield parts


@click.command()
@click.option("--folder", type=click.Path(path_type=Path), default="out/cluster", show_default=True)
@click.option("--replicas", type=click.IntRange(1), default=1, help="Of each service.")
@click.option("--port", default=50051, show_default=True)
@click.option("--http-port", default=8080, show_default=True)
def main(folder: Path, replicas: int, port: int, http_port: int) -> None:
    """Run until interrupted. The folder keeps the libraries and each part's log."""
    if not shutil.which("redis-server"):
        raise click.ClickException("install redis-server first")
    (folder := folder.resolve()).mkdir(parents=True, exist_ok=True)
    repository, ports = (
        export(folder / "models", "--this-cpu"),
        {"port": port, "http_port": http_port},
    )
    with (
        contextlib.suppress(KeyboardInterrupt),
        running(folder, repository, dict.fromkeys(SERVICES, replicas), ports) as parts,
    ):
        click.echo(f"Listening on {parts['gateway'].address}")
        click.echo(f"The studio is at http://127.0.0.1:{http_port}; the logs are in {folder}")
        signal.pause()


if __name__ == "__main__":
    main()
