"""State entries of the modules whose providers no longer exist."""

import json

from . import samples

HOME = "config-management-system"


def entry(name, provider, module="module.addons", /, **attributes):
    mode = "data" if name.startswith("data.") else "managed"
    kind, label = name.removeprefix("data.").split(".")
    return {
        **({"module": module} if module else {}),
        "mode": mode,
        "type": kind,
        "name": label,
        "provider": f'provider["registry.terraform.io/{provider}"]',
        "instances": [{"schema_version": 0, "attributes": attributes}],
    }


def state(*resources):
    return {
        "version": 4,
        "terraform_version": "1.5.7",
        "serial": 9,
        "lineage": "old",
        "outputs": {},
        "resources": list(resources),
    }


def add_entries(path, *resources):
    content = json.loads(path.read_text())
    content["resources"] += resources
    path.write_text(json.dumps(content))


def source_controller(module="module.addons"):
    deployment = samples.workload("source-controller", "flux-system")
    manifest = {"value": deployment, "type": ["object", {}]}
    return deployment, entry(
        "kubernetes_manifest.deployment_source_controller", "hashicorp/kubernetes-alpha", module, manifest=manifest
    )


def config_management(private_key):
    """The custom resource, and the module's entries but the generated key."""
    git = {
        "syncRepo": "git@github.com:acme/config.git",
        "syncBranch": "1.10",
        "secretType": "ssh",
        "policyDir": "policies",
        "syncWait": 30,
    }
    spec = {"clusterName": "prod", "git": git, "policyController": {"enabled": True, "templateLibraryInstalled": False}}
    resource = samples.thing("configmanagement.gke.io/v1", "ConfigManagement", "config-management", spec=spec)
    settings = {
        "cluster_name": "prod",
        "sync_repo": git["syncRepo"],
        "sync_branch": "1.10",
        "policy_dir": "policies",
        "secret_type": "ssh",
        "enable_policy_controller": "true",
        "install_template_library": "false",
    }
    command = "https://host an-access-token ca kubectl "
    command += f"create secret generic git-creds -n={HOME} --from-literal=ssh='{private_key}'"
    return resource, [
        entry(
            "data.template_file.k8sop_config",
            "hashicorp/template",
            vars=settings,
            rendered=samples.dump([resource]).replace("'1.10'", "1.10"),
        ),
        entry(
            "data.google_container_cluster.primary",
            "hashicorp/google",
            project="acme",
            location="europe-west1",
            name="prod",
        ),
        entry("data.google_client_config.default", "hashicorp/google", access_token="an-access-token"),
        entry(
            "null_resource.run_command",
            "hashicorp/null",
            "module.addons.module.k8sop_creds_secret",
            triggers={"create_cmd_body": command},
        ),
        entry("null_resource.run_destroy_command", "hashicorp/null", "module.addons.module.k8s_operator", triggers={}),
    ]
