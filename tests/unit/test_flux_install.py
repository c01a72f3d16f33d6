"""The releases and settings of Flux for which there is no CLI to compare with."""

import pytest

from kube_addons import ControllerSettings, FluxInstall, Toleration

from ..support import samples
from ..support.apps import by_key


def test_every_release_has_the_published_image_tags():
    rows = [
        line.strip("| ").split(" | ")
        for line in samples.shared("reference/README.md").read_text().splitlines()
        if line.startswith("| v2.")
    ]
    assert len(rows) == 14
    for version, *tags in rows:
        deployments = [
            item
            for item in FluxInstall(
                version=version, image_automation=True, extra_components=["source-watcher"]
            ).objects()
            if item["kind"] == "Deployment"
        ]
        found = [item["spec"]["template"]["spec"]["containers"][0]["image"].rpartition(":")[2] for item in deployments]
        assert found == [*tags[:4], tags[6], *tags[4:6]]


@pytest.mark.parametrize(("version", "ports"), [("v2.9.3", None), ("2.9.4", [{"port": 9292, "protocol": "TCP"}])])
def test_the_webhook_policy_names_its_port_from_v2_9_4(version, ports):
    policy = by_key(FluxInstall(version=version).objects())[
        "networking.k8s.io/NetworkPolicy/flux-system/allow-webhooks"
    ]
    assert policy["spec"]["ingress"][0].get("ports") == ports


def pods(install):
    return {
        item["metadata"]["name"]: item["spec"]["template"]["spec"]
        for item in install.objects()
        if item["kind"] == "Deployment"
    }


def test_lockdown_adds_exactly_its_flags():
    plain, locked = (pods(FluxInstall(image_automation=True, multi_tenant=flag)) for flag in (False, True))
    added = {
        name: pod["containers"][0]["args"][len(plain[name]["containers"][0]["args"]) :] for name, pod in locked.items()
    }
    references, account = "--no-cross-namespace-refs=true", "--default-service-account=default"
    assert added == {
        "source-controller": [],
        "kustomize-controller": [references, "--no-remote-bases=true", account],
        "helm-controller": [references, account],
        "notification-controller": [references],
        "image-reflector-controller": [references],
        "image-automation-controller": [references],
    }


def test_settings_reach_one_controller_alone():
    settings = ControllerSettings(
        env={"GOMEMLIMIT": "900MiB"},
        node_selector={"pool": "system"},
        tolerations=[Toleration(key="spot", effect="NoExecute", seconds=0), Toleration()],
        service_account_annotations={"eks.amazonaws.com/role-arn": "arn"},
    )
    plain, changed = (
        by_key(FluxInstall(toleration_keys=["all"], controllers=given).objects())
        for given in ({}, {"helm-controller": settings})
    )
    account, deployment = (changed[key] for key in changed if changed[key] != plain[key])
    assert account["metadata"]["annotations"] == {"eks.amazonaws.com/role-arn": "arn"}
    pod = deployment["spec"]["template"]["spec"]
    assert pod["containers"][0]["env"][1:] == [{"name": "GOMEMLIMIT", "value": "900MiB"}]
    assert pod["nodeSelector"] == {"kubernetes.io/os": "linux", "pool": "system"}
    assert pod["tolerations"] == [
        {"key": "all", "operator": "Exists"},
        {"key": "spot", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 0},
        {"operator": "Exists"},
    ]
