"""Python reads manifests, and Terraform what a chart renders. Both must give an object the same key."""

import json

import pytest
import yaml

from kube_addons import ConfigError, ManifestSource
from kube_addons._helm.keys import key_of_live
from kube_addons._objects.identity import is_cluster_wide, object_key, stage_of
from kube_addons._objects.normal import in_namespace, without_implied_namespace
from kube_addons._objects.selection import COMPONENT_LABEL, Selection
from kube_addons._terraform.expressions import fn

from ..support import samples
from ..support.terraform import evaluate

SELECTIONS = {
    "all": Selection(),
    "crds": Selection(only_crds=True),
    "inside": Selection(without_namespaces=True),
    "helm": Selection(components=["source", "helm"]),
    "helm-crds": Selection(only_crds=True, components=["helm"]),
}
CRD, HOOKS, RBAC = "apiextensions.k8s.io", "admissionregistration.k8s.io", "rbac.authorization.k8s.io"
HELM, OTHER = ({"labels": {COMPONENT_LABEL: name}} for name in ("helm", "other"))

# The apiVersion, kind and metadata of an object named "a"; its key, its stage, and the selections that take it.
CASES = [
    ("v1", "Namespace", {}, "core/Namespace/a", "namespaces", "all"),
    ("v1", "Namespace", HELM, "core/Namespace/a", "namespaces", "all helm"),
    (f"{CRD}/v1", "CustomResourceDefinition", OTHER, f"{CRD}/CustomResourceDefinition/a", "crds", "all crds inside"),
    (f"{CRD}/v1beta1", "CustomResourceDefinition", HELM, f"{CRD}/CustomResourceDefinition/a", "crds",
     " ".join(SELECTIONS)),
    ("v1", "ConfigMap", {"namespace": "shop"}, "core/ConfigMap/shop/a", "config", "all inside"),
    ("v1", "ConfigMap", {"namespace": "default"}, "core/ConfigMap/a", "config", "all inside"),
    ("v1", "ConfigMap", {"namespace": ""}, "core/ConfigMap/a", "config", "all inside"),
    ("v1", "ConfigMap", {"namespace": None, "labels": None}, "core/ConfigMap/a", "config", "all inside"),
    ("v1", "Secret", {"name": "123", "namespace": "no"}, "core/Secret/no/123", "config", "all inside"),
    ("v1", "PodTemplate", {}, "core/PodTemplate/a", "config", "all inside"),
    (f"{RBAC}/v1", "ClusterRole", {"name": "system:a b"}, f"{RBAC}/ClusterRole/system:a b", "config", "all inside"),
    (f"{HOOKS}/v1", "ValidatingAdmissionPolicy", {}, f"{HOOKS}/ValidatingAdmissionPolicy/a", "config", "all inside"),
    (f"{HOOKS}/v1", "MutatingWebhookConfiguration", {}, f"{HOOKS}/MutatingWebhookConfiguration/a", "workloads",
     "all inside"),
    ("v1", "Pod", {}, "core/Pod/a", "workloads", "all inside"),
    ("apps/v1", "Deployment", HELM, "apps/Deployment/a", "workloads", "all inside helm"),
    ("batch/v1", "Job", {}, "batch/Job/a", "workloads", "all inside"),
    ("apps.example.com/v1", "Deployment", {}, "apps.example.com/Deployment/a", "custom", "all inside"),
    ("example.com/v1", "Namespace", {}, "example.com/Namespace/a", "custom", "all inside"),
    ("gateway.networking.k8s.io/v1", "Gateway", {}, "gateway.networking.k8s.io/Gateway/a", "custom", "all inside"),
]  # fmt: skip
OBJECTS = [
    {"apiVersion": api, "kind": kind, "metadata": {"name": "a", **metadata}} for api, kind, metadata, *_ in CASES
]
EXPECTED = [case[3:] for case in CASES]

NO_OBJECTS = [
    "kind: Pod\nmetadata: {name: a}",
    "apiVersion: v1\nmetadata: {name: a}",
    "apiVersion: v1\nkind: ''\nmetadata: {name: a}",
    "apiVersion: v1\nkind: Pod",
    "apiVersion: v1\nkind: Pod\nmetadata: {generateName: a}",
    "apiVersion: v1\nkind: Pod\nmetadata: {name: null}",
    "apiVersion: v1\nkind: Pod\nmetadata: {name: a",
    "- a",
]


def in_python(text):
    (found,) = ManifestSource.text(text).read()
    key = object_key(found)
    return key, stage_of(key), " ".join(name for name, selection in SELECTIONS.items() if selection.accepts(found))


def test_python_gives_each_object_its_key_stage_and_selection():
    assert [in_python(yaml.safe_dump(item)) for item in OBJECTS] == EXPECTED


def test_terraform_gives_each_live_object_the_same_key():
    # The API server drops a namespace that a kind cannot have.
    live = [without_implied_namespace(item) if is_cluster_wide(object_key(item)) else item for item in OBJECTS]
    assert evaluate([key_of_live(fn.jsondecode(json.dumps(item))) for item in live]) == [key for key, *_ in EXPECTED]


def test_a_document_with_no_identity_is_refused():
    for text in NO_OBJECTS:
        with pytest.raises(ConfigError):
            in_python(text)


def test_a_namespace_is_taken_off_the_identity_of_a_kind_that_has_none():
    identities = {
        f"{RBAC}/ClusterRole/stray/a": f"{RBAC}/ClusterRole/a",
        f"{RBAC}/ClusterRoleBinding/a": f"{RBAC}/ClusterRoleBinding/a",
        f"{CRD}/CustomResourceDefinition/stray/a": f"{CRD}/CustomResourceDefinition/a",
        "core/PersistentVolume/stray/a": "core/PersistentVolume/a",
        "core/PersistentVolumeClaim/shop/a": "core/PersistentVolumeClaim/shop/a",
        f"{RBAC}/Role/shop/a": f"{RBAC}/Role/shop/a",
        "example.com/ClusterRole/shop/a": "example.com/ClusterRole/shop/a",
    }
    objects = {}
    for written in identities:
        group, kind, *place, name = written.split("/")
        objects[written] = samples.thing(f"{group}/v1".removeprefix("core/"), kind, name, *place)
    assert {written: object_key(item) for written, item in objects.items()} == identities


def test_the_default_namespace_goes_to_the_objects_that_can_have_one_and_have_none():
    python = [object_key(in_namespace(item, "given")) for item in OBJECTS]
    assert python[:8] == [
        *["core/Namespace/a"] * 2,
        *[f"{CRD}/CustomResourceDefinition/a"] * 2,
        "core/ConfigMap/shop/a",
        "core/ConfigMap/a",
        *["core/ConfigMap/given/a"] * 2,
    ]
