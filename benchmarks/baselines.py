"""Makes the original HCL modules runnable in a temporary folder. They are not part of this project."""

import json
import re
from pathlib import Path
from typing import Any

from kube_addons.sandbox import Workspace
from kube_addons.sandbox._services import Services

SHARED = Path(__file__).parents[2] / "shared"

_SOURCES = {"kubectl": "alekc/kubectl", "github": "integrations/github"}
_OFF_BY_DEFAULT = (
    "force_update recreate_pods atomic cleanup_on_fail dependency_update disable_crd_hooks disable_webhooks "
    "replace reset_values reuse_values skip_crds verify"
)


def _without(hcl: str, header: str) -> str:
    return re.sub(rf"(?ms)^{header} \{{.*?^\}}\n", "", hcl)


def flux_module(sandbox: Services, hcl: str, *, url: str, path: str, namespace: str = "flux-system") -> dict[str, str]:
    """The module's files, with the flux CLI's output in place of the two data sources that no longer exist."""
    export = ("--export", f"--namespace={namespace}")
    source = ("source", "git", "flux-system", f"--url={url}", "--branch=main", "--secret-ref=flux-system")
    root = ("kustomization", "flux-system", "--source=flux-system", f"--path=./{path}", "--prune", "--interval=10m")
    folder = f"{path}/{namespace}"
    values = {
        "labels_prefix": "example.com",
        "flux_install": {"path": f"{folder}/gotk-components.yaml", "content": '${file("${path.module}/install.yaml")}'},
        "flux_sync": {
            "name": "flux-system",
            "namespace": namespace,
            "path": f"{folder}/gotk-sync.yaml",
            "content": "".join(sandbox.run("flux", "create", *arguments, *export) for arguments in (source, root)),
            "kustomize_path": f"{folder}/kustomization.yaml",
            "kustomize_content": "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n"
            "resources:\n- gotk-sync.yaml\n- gotk-components.yaml\n",
        },
    }
    hcl = re.sub(r"data\.(flux_\w+)\.main\[0\]", r"local.\1", _without(hcl, r'data "flux_\w+" "main"'))
    return {
        "main.tf": hcl,
        "given.tf.json": json.dumps({"locals": values, "variable": {"flux2": {"type": "any"}}}),
        "install.yaml": sandbox.run("flux", "install", "--network-policy=false", *export),
    }


def without_rollout_waits(hcl: str) -> str:
    return re.sub(r'(?m)^resource "kubectl_manifest" .*', r"\g<0>\n  wait_for_rollout = false", hcl)


def calico_module(sandbox: Services, hcl: str, *, release: bool) -> dict[str, str]:
    mirror = sandbox.environment["KUBE_ADDONS_MIRROR"]
    chart = {"name": "tigera-operator", "repository": f"{mirror}/docs.tigera.io/calico/charts", "version": "v3.32.1"}
    defaults = {"timeout": 3600, "wait": True, "render_subchart_notes": True, "extra_values": ""}
    values = {
        "labels_prefix": "example.com",
        "helm_dependencies": [chart],
        "helm_defaults": {**defaults, **dict.fromkeys(_OFF_BY_DEFAULT.split(), False)},
    }
    hcl = hcl.replace("https://raw.", f"{mirror}/raw.").replace(
        "kubectl_manifest.prometheus-operator_crds", "kubectl_manifest.tigera-operator_crds"
    )
    return {
        "main.tf": hcl if release else _without(hcl, r'resource "helm_release" "[-\w]+"'),
        "given.tf.json": json.dumps({"locals": values, "variable": {"tigera-operator": {"type": "any"}}}),
    }


def load_module(sandbox: Services, files: dict[str, str], arguments: dict[str, Any], **root: Any) -> Workspace:
    """A workspace whose ``module.addons`` has these files."""
    workspace = sandbox.workspace()
    used = {name for name in ("kubectl", "kubernetes", "helm", "github") if f'"{name}_' in files["main.tf"]}
    required = {"required_providers": {name: {"source": _SOURCES.get(name, f"hashicorp/{name}")} for name in used}}
    (workspace.folder / "addons").mkdir()
    for name, content in {**files, "providers.tf.json": json.dumps({"terraform": required})}.items():
        (workspace.folder / "addons" / name).write_text(content)
    connection = {"config_path": sandbox.environment["KUBECONFIG"]}
    providers = {"kubectl": connection, "kubernetes": connection, "helm": {"kubernetes": connection}, "github": {}}
    workspace.load(
        {
            "terraform": required,
            "provider": {"tls": {}, **{name: providers[name] for name in used}},
            "module": {"addons": {"source": "./addons", **arguments}},
            **root,
        }
    )
    return workspace
