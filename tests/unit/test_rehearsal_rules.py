"""What `rehearse` makes of a stack's JSON, an audit log and a plan."""

from pathlib import Path

from kube_addons._stacks.stack import Stack
from kube_addons.sandbox._rehearse.rehearse import _blind_spots
from kube_addons.sandbox._rehearse.removals import removed_elsewhere, removed_from_cluster
from kube_addons.sandbox._rehearse.report import Removal
from kube_addons.sandbox._workspace import Change, Plan


def test_an_upgrade_says_that_it_cannot_see_a_change_to_the_local_chart_of_a_bare_release():
    old, new = (
        Stack("test", Path(), {"resource": {"helm_release": {"a": {"chart": "/a", "values": [text]}}}}) for text in "ab"
    )
    (note,) = _blind_spots(new, old)
    assert note.startswith("Both versions install /a as it is now")


def request(verb, resource, name, code=200):
    target = {"resource": resource, "name": name, "namespace": "shop"}
    return {"verb": verb, "objectRef": target, "responseStatus": {"code": code}}


def test_a_deletion_counts_if_it_succeeded_and_is_a_replacement_if_the_object_comes_back():
    requests = [
        request("delete", "namespaces", "shop"),
        request("delete", "configmaps", "back"),
        request("patch", "configmaps", "back", 201),
        request("delete", "configmaps", "absent", 404),
        request("delete", "secrets", "sh.helm.release.v1.shop.v1"),
        request("patch", "configmaps", "edited"),
    ]
    assert list(removed_from_cluster(requests)) == [
        Removal("configmaps shop/back", "replace", protected=False),
        Removal("namespaces shop", "delete", protected=True),
    ]


def test_a_repository_is_protected_and_a_helper_is_not_listed():
    actions = {
        "github_repository.a": ("delete",),
        "tls_private_key.a": ("delete", "create"),
        "terraform_data.a": ("delete",),
        "gitlab_project.a": ("update",),
    }
    plan = Plan([Change(address, action, {}, {}) for address, action in actions.items()], False, "")
    assert list(removed_elsewhere(plan)) == [
        Removal("github_repository.a", "delete", protected=True),
        Removal("tls_private_key.a", "replace", protected=False),
    ]
