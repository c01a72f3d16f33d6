"""Made-up inputs. Those with a scale, of 1 or more, grow in one way each."""

import hashlib
import json
from collections.abc import Callable
from typing import Any

import yaml


def _config_map(name: str, data: str) -> str:
    return f"---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\ndata:\n{data}"


def _script(lines: int) -> str:
    return "  script: |\n" + "".join(f"    line {line} of a file that costs ${{five}}\n" for line in range(lines))


def objects(scale: int) -> str:
    return "".join(_config_map(f"c{number}", _script(100)) for number in range(100 * scale))


def lines(scale: int) -> str:
    return _config_map("c", _script(10_000 * scale))


def storable_lines(scale: int) -> str:
    """At scale 10, just under the 1 MiB that a ConfigMap may hold."""
    return _config_map("c", _script(2400 * scale))


def keys(scale: int) -> str:
    return _config_map("c", "".join(f"  key-{key}: a value of middling length\n" for key in range(10_000 * scale)))


def one_line(scale: int) -> str:
    """Braces, digests and digits, which CDKTF inspects in a text that holds a token."""
    panels = [{"id": hashlib.sha256(str(number).encode()).hexdigest()} for number in range(4000 * scale)]
    return _config_map("c", f"  token: TOKEN\n  json: '{json.dumps([panels, '7' * 100_000 * scale])}'\n")


def tokens(scale: int) -> str:
    return "".join(_config_map(f"c{number}", "  token: TOKEN\n") for number in range(100 * scale))


def helm_values(scale: int) -> str:
    return "files:\n" + _script(10_000 * scale)


def small_objects() -> str:
    """A namespace, and 33 apps of a ConfigMap, a Service and a Deployment each."""
    items: list[dict[str, object]] = [{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "small"}}]
    for name in (f"app-{number}" for number in range(33)):
        head, labels = {"metadata": {"name": name, "namespace": "small"}}, {"app": name}
        container = {"name": "main", "image": "example.com/app:1", "envFrom": [{"configMapRef": {"name": name}}]}
        pods = {
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": {"containers": [container]}},
        }
        items += [
            {"apiVersion": "v1", "kind": "ConfigMap", **head, "data": {"a": "b"}},
            {"apiVersion": "v1", "kind": "Service", **head, "spec": {"selector": labels, "ports": [{"port": 80}]}},
            {"apiVersion": "apps/v1", "kind": "Deployment", **head, "spec": pods},
        ]
    return "\n---\n".join(map(json.dumps, items))


def monitoring() -> str:
    """In the proportions of kube-prometheus: a namespace, 10 CRDs of 4 MB in all, 6 Deployments and 113 others."""

    def make(api_version: str, kind: str, name: str, **fields: Any) -> dict[str, Any]:
        metadata = {"name": name, "namespace": "monitoring"}
        return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}

    labels = {"app": "exporter"}
    pod = {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "a", "image": "example.com/a:1"}]}}
    deployment = {"selector": {"matchLabels": labels}, "template": pod}
    rules = [{"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}]
    dashboard = {"dashboard.json": json.dumps([{"id": panel, "title": "Requests"} for panel in range(200)], indent=2)}
    items = [
        {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "monitoring"}},
        *(_crd(f"kind{number}") for number in range(10)),
        *(make("apps/v1", "Deployment", f"d{number}", spec=deployment) for number in range(6)),
        *(make("v1", "ConfigMap", f"c{number}", data=dashboard) for number in range(33)),
        *(make("v1", "ServiceAccount", f"a{number}") for number in range(40)),
        *(make("rbac.authorization.k8s.io/v1", "Role", f"r{number}", rules=rules) for number in range(40)),
    ]
    # Through JSON, so that what is shared is written out and not as an alias.
    return yaml.dump_all(json.loads(json.dumps(items)), Dumper=yaml.CSafeDumper)


def _crd(kind: str) -> dict[str, Any]:
    description = "Says in a sentence or two what this field is for, and what holds if it is left out. " * 2
    schema: dict[str, Any] = {"type": "string", "description": description}
    for width in (5, 5, 6, 6):
        fields = {f"field{number}": schema for number in range(width)}
        schema = {"type": "object", "description": description, "properties": fields}
    version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}
    names = {"kind": kind.title(), "plural": f"{kind}s"}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{kind}s.example.com"},
        "spec": {"group": "example.com", "scope": "Namespaced", "names": names, "versions": [version]},
    }


SHAPES: dict[str, tuple[Callable[[int], str], str]] = {
    "objects": (objects, "file"),
    "objects from a URL": (objects, "url"),
    "objects with a token each": (tokens, "text"),
    "lines in one object": (lines, "file"),
    "lines from a URL": (lines, "url"),
    "keys in one object": (keys, "file"),
    "length of one line": (one_line, "text"),
    "lines of Helm values": (helm_values, "values"),
}
"""By what grows: the input, and how ``input_app.py`` passes it."""
