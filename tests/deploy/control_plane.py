"""A real etcd, API server and controller manager on loopback. There is no node, so no pod runs."""

import contextlib
import json
import re
import secrets
import subprocess
import time

import trustme
import yaml
from support import TOOLS, free_port

BIN = TOOLS / "conda/bin"
PROGRAMS = ("etcd", "kube-apiserver", "kube-controller-manager", "kubectl", "helm")
CONTROLLERS = "deployment,replicaset,statefulset,serviceaccount"


def until(check, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := check()):
        assert time.monotonic() < deadline, f"gave up waiting for {check}"
        time.sleep(0.1)
    return found


class ControlPlane:
    def __init__(self, folder):
        # Nothing from the environment, which may name the user's own cluster.
        self._env = {"HOME": str(folder), "KUBECONFIG": str(folder / "kubeconfig")}

    def attempt(self, program, *words, given=None):
        command = [BIN / program, *map(str, words)]
        text = json.dumps(given) if given is not None else ""
        return subprocess.run(
            command, input=text, env=self._env, capture_output=True, text=True, timeout=120
        )

    def run(self, *command, given=None):
        """A warning fails too: that is all that pod security gives a Deployment."""
        done = self.attempt(*command, given=given)
        # Helm sometimes logs the end of a watch that it cancelled itself.
        warnings = re.sub(r".*watch ended with error.*context canceled.*\n", "", done.stderr)
        assert (done.returncode, warnings) == (0, ""), done.stderr
        return done.stdout

    def create(self, *objects):
        given = {"apiVersion": "v1", "kind": "List", "items": objects}
        self.run("kubectl", "create", "-f", "-", given=given)

    def get(self, namespace, kinds):
        return json.loads(self.run("kubectl", "-n", namespace, "get", kinds, "-ojson"))["items"]

    def report(self, pod, status):
        """Say what a kubelet would."""
        name, namespace = pod["metadata"]["name"], pod["metadata"]["namespace"]
        patch = json.dumps({"status": status})
        self.run(
            "kubectl", "-n", namespace, "patch", "pod", name, "--subresource=status", "-p", patch
        )


@contextlib.contextmanager
def _process(folder, program, options):
    command = [BIN / program, *(f"--{name}={value}" for name, value in options.items())]
    with (
        (folder / f"{program}.log").open("w") as log,
        subprocess.Popen(command, stdout=log, stderr=log, env={}) as process,
    ):
        try:
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def running(folder):
    store, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
    port, token, authority = free_port(), secrets.token_hex(), trustme.CA()
    authority.cert_pem.write_to_path(ca := folder / "ca.pem")
    certificate = authority.issue_cert("127.0.0.1")
    certificate.private_key_and_cert_chain_pem.write_to_path(pem := folder / "server.pem")
    (tokens := folder / "tokens.csv").write_text(f"{token},tests,tests,system:masters\n")
    cluster = {"server": f"https://127.0.0.1:{port}", "certificate-authority": str(ca)}
    config = {
        "clusters": [{"name": "tests", "cluster": cluster}],
        "users": [{"name": "tests", "user": {"token": token}}],
        "contexts": [{"name": "tests", "context": {"cluster": "tests", "user": "tests"}}],
        "current-context": "tests",
    }
    (kubeconfig := folder / "kubeconfig").touch(0o600)
    kubeconfig.write_text(yaml.safe_dump(config))
    etcd = {
        "data-dir": folder / "etcd",
        "listen-client-urls": store,
        "advertise-client-urls": store,
        "listen-peer-urls": peer,
        "unsafe-no-fsync": "true",
    }
    api = {
        "etcd-servers": store,
        "bind-address": "127.0.0.1",
        "advertise-address": "127.0.0.1",
        "secure-port": port,
        "tls-cert-file": pem,
        "tls-private-key-file": pem,
        "token-auth-file": tokens,
        "authorization-mode": "RBAC",
        "service-account-issuer": "tests",
        "service-account-key-file": pem,
        "service-account-signing-key-file": pem,
        "service-cluster-ip-range": "10.0.0.0/24",
        "endpoint-reconciler-type": "none",
    }
    manager = {
        "kubeconfig": kubeconfig,
        "controllers": CONTROLLERS,
        "leader-elect": "false",
        "secure-port": 0,
        "kube-api-qps": 500,
    }
    plane = ControlPlane(folder)
    with _process(folder, "etcd", etcd), _process(folder, "kube-apiserver", api) as server:

        def ready():
            assert server.poll() is None, (folder / "kube-apiserver.log").read_text()
            return plane.attempt("kubectl", "get", "--raw=/readyz").returncode == 0

        until(ready)
        with _process(folder, "kube-controller-manager", manager):
            yield plane
