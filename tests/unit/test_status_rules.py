"""What `kube-addons status` makes of objects that the sandbox's played controllers never produce."""

import pytest

from kube_addons._commands.status.judge import judge_all
from kube_addons._stacks.references import reached_from

from ..support.samples import thing

READY = {"conditions": [{"type": "Ready", "status": "True"}]}


@pytest.mark.parametrize(("applied", "is_ready"), [("new", True), ("old", False)])
def test_a_kustomization_is_ready_only_at_its_sources_revision(applied, is_ready):
    fetched = {**READY, "artifact": {"revision": "new"}}
    source = thing("source.toolkit.fluxcd.io/v1", "GitRepository", "git", "flux", spec={}, status=fetched)
    spec = {"sourceRef": {"kind": "GitRepository", "name": "git", "namespace": "flux"}}
    status = {**READY, "lastAppliedRevision": applied}
    sync = thing("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "apps", "team", spec=spec, status=status)
    assert [finding.ready for finding in judge_all([source, sync])] == [True, is_ready]


@pytest.mark.parametrize("status", ["ok", {"conditions": ["Ready"]}, {"conditions": {"ready": True}, "artifact": 1}])
def test_a_status_of_another_shape_says_nothing(status):
    assert judge_all([thing("example.com/v1", "Widget", "a", status=status)]) == []


def test_an_api_service_must_be_available():
    status = {"conditions": [{"type": "Available", "status": "False", "message": "No endpoints."}]}
    (finding,) = judge_all([thing("apiregistration.k8s.io/v1", "APIService", "a", status=status)])
    assert (finding.ready, finding.message) == (False, "No endpoints.")


def test_a_variable_is_needed_through_locals_data_sources_and_modules():
    configuration = {
        "variable": {"project": {}, "password": {}},
        "module": {"net": {"project": "${var.project}"}},
        "data": {"a_cluster": {"it": {"name": "${module.net.name}"}}},
        "locals": {"host": "${data.a_cluster.it.endpoint}", "other": "${var.password}"},
    }
    assert reached_from("${local.host}", configuration) == {
        "local.host",
        "data.a_cluster.it",
        "module.net",
        "var.project",
    }
