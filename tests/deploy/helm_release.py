"""A release of the chart, and what a kubelet, DNS and a network plug-in would make of it."""

import base64
import json
import re

from deploy.control_plane import until
from support import ROOT

CHART = ROOT / "deploy/helm/glyphpress"
_KINDS = "deployments,statefulsets,pods,services,secrets,networkpolicies,hpa,pdb"


def part_of(thing):
    return thing["metadata"]["labels"]["app.kubernetes.io/component"]


def container(pod):
    (only,) = pod["spec"]["containers"]
    return only


def selects(selector, thing):
    labels = thing["metadata"]["labels"]
    return selector.get("matchLabels", {}).items() <= labels.items() and all(
        (labels.get(rule["key"]) in rule["values"])
        == {"In": True, "NotIn": False}[rule["operator"]]
        for rule in selector.get("matchExpressions", ())
    )


class Release:
    """In a namespace of its own, which enforces the restricted level."""

    def __init__(self, plane, namespace, name="glyphpress"):
        self.plane, self.namespace, self.name = plane, namespace, name
        levels = {f"pod-security.kubernetes.io/{how}": "restricted" for how in ("enforce", "warn")}
        metadata = {"name": namespace, "labels": levels}
        plane.create({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})

    def helm(self, verb, *words, **values):
        chart = [CHART, "-f", "-"] if verb in ("install", "upgrade") else []
        command = "helm", "-n", self.namespace, verb, self.name, *words, *chart
        return self.plane.run(*command, given=values)

    def look(self, pods):
        """Wait until the controllers have made, and the API server admitted, this many pods."""

        def settled():
            self._objects = self.plane.get(self.namespace, _KINDS)
            return len(self.all("Pod")) == pods

        until(settled)
        return self

    def all(self, kind):
        return [one for one in self._objects if one["kind"] == kind]

    def one(self, kind, part):
        return next(one for one in self.all(kind) if part_of(one) == part)

    def secrets(self):
        return {
            secret["metadata"]["name"]: {k: base64.b64decode(v) for k, v in secret["data"].items()}
            for secret in self.all("Secret")
            if secret["type"] != "helm.sh/release.v1"
        }

    def make_ready(self):
        long_ago = {"type": "Ready", "status": "True", "lastTransitionTime": "2020-01-01T00:00:00Z"}
        for pod in self.all("Pod"):
            if pod["status"]["phase"] == "Pending":
                self.plane.report(pod, {"phase": "Running", "conditions": [long_ago]})

    def launch(self, pod, root):
        """The arguments and environment of a pod, with its Secrets mounted under `root`."""
        spec, secrets, env = container(pod), self.secrets(), {}

        def expand(text):
            text = re.sub(r"\$\((\w+)\)", lambda name: env[name[1]], text)
            return re.sub("^/etc/", f"{root}/etc/", text)

        for variable in spec["env"]:
            match variable.get("valueFrom"):
                case {"secretKeyRef": {"name": secret, "key": entry}}:
                    env[variable["name"]] = secrets[secret][entry].decode()
                case {"fieldRef": {"fieldPath": "metadata.uid"}}:
                    env[variable["name"]] = pod["metadata"]["uid"]
                case _:
                    env[variable["name"]] = expand(variable["value"])
        volumes = {volume["name"]: volume for volume in pod["spec"]["volumes"]}
        for mount in spec["volumeMounts"]:
            if source := volumes[mount["name"]].get("secret"):
                entries = secrets[source["secretName"]]
                (folder := root / mount["mountPath"][1:]).mkdir(parents=True, exist_ok=True)
                for item in source.get("items") or ({"key": k, "path": k} for k in entries):
                    (folder / item["path"]).write_bytes(entries[item["key"]])
        return [*spec.get("command", ()), *map(expand, spec["args"])], env

    def calls(self, pod):
        """For each address in a pod's environment: the pods that it leads to, and the port."""
        pattern = rf"([\w-]+)\.{self.namespace}\.svc\.cluster\.local\.:(\d+)"
        services = {one["metadata"]["name"]: one["spec"] for one in self.all("Service")}
        for name, port in re.findall(pattern, json.dumps(container(pod)["env"])):
            selector = {"matchLabels": services[name]["selector"]}
            yield [other for other in self.all("Pod") if selects(selector, other)], int(port)

    def _admits(self, pod, way, peer, port):
        rules, peers = way.lower(), {"Ingress": "from", "Egress": "to"}[way]
        policies = [
            policy["spec"]
            for policy in self.all("NetworkPolicy")
            if way in policy["spec"]["policyTypes"] and selects(policy["spec"]["podSelector"], pod)
        ]
        return not policies or any(
            any(one["port"] == port for one in rule["ports"])
            and (
                peers not in rule
                or any("podSelector" in p and selects(p["podSelector"], peer) for p in rule[peers])
            )
            for policy in policies
            for rule in policy.get(rules, ())
        )

    def allows(self, caller, callee, port):
        """Whether the network policies let one pod connect to another in the namespace."""
        leaves = self._admits(caller, "Egress", callee, port)
        return leaves and self._admits(callee, "Ingress", caller, port)
