"""Each step by which Terraform reads YAML text, evaluated by Terraform."""

import yaml

from kube_addons._flux.guards import kustomization_is_plain, lasting_objects, prunable_documents
from kube_addons._helm.documents import annotated, bodies_in, documents_of
from kube_addons._terraform.expressions import literal

from ..support.terraform import assert_gives, evaluate

HEAD = "\napiVersion: v1\nkind: Pod\nmetadata:\n  name: a\n"


def test_lines_become_plain_and_are_split_at_markers_that_stand_alone_at_the_margin():
    whole = ["a: |\n  ---\n", "----\n", "---a\n", "...a\n", "100%s\n"]
    cases = {
        "a": ["\na\n"],
        "a\r\nb\r\n": ["\na\nb\n"],
        "\ufeffa\n\ufeffb\ufeff": ["\na\nb\ufeff\n"],
        "a\n---\nb\n": ["\na\n", "\n\nb\n"],
        "a\n...\nb\n": ["\na\n", "\n\nb\n"],
        "--- # note\na\n": ["\n", "\n# note\na\n"],
        "a\n---\t{b: c}\n": ["\na\n", "\n{b: c}\n"],
    }
    assert_gives(bodies_in, {**cases, **{text: [f"\n{text}"] for text in whole}})


def test_a_document_is_known_by_its_header_alone_if_that_will_do_and_an_empty_one_is_left_out():
    cases = {
        f"{HEAD}spec: [broken\n": ["core/Pod/a"],
        f"{HEAD}spec:\n  kind: Other\n": ["core/Pod/a"],
        "name: &name a\napiVersion: v1\nkind: Pod\nmetadata: {name: *name}\n": ["core/Pod/a"],
        f"---{HEAD}---\n# none\n---{HEAD.replace('name: a', 'name: b')}": ["core/Pod/a", "core/Pod/b"],
        "kind: List\n": [""],
        **{text: [] for text in ("", "  \n", "# a\n  # b\n", "%YAML 1.1\n", "null\n", " ~ \n")},
    }
    assert_gives(lambda text: documents_of(literal(text)).splat("key"), cases)


def test_annotations_join_those_of_the_object_in_any_style_and_all_else_stays_as_written():
    bodies = [
        f"{HEAD}  namespace: stray\n  uid: a\n  annotations:\n    day: 2020-01-02\n    a: theirs\nspec: {{on: 0400}}\n",
        '\n{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a", "annotations": {"day": "2020-01-02"}}, '
        '"spec": {on: 0400}}\n',
    ]
    for text in evaluate([annotated(literal(body), literal({"a": "ours"})) for body in bodies]):
        found = yaml.safe_load(text)
        assert found["metadata"] == {"name": "a", "labels": {}, "annotations": {"a": "ours", "day": "2020-01-02"}}
        assert (found["kind"], "{on: 0400}" in text) == ("Pod", True)


def test_flux_would_prune_the_lasting_objects_that_lack_the_annotation():
    def document(kind, metadata=""):
        return f'---\nkind: {kind}\nmetadata:\n{metadata}  name: "a.b"\n'

    protected = "  annotations:\n    kustomize.toolkit.fluxcd.io/prune: disabled\n"
    cases = {
        None: [],
        document("Namespace") + document("Deployment") + document("Kustomization", protected): ["Namespace a.b"],
        document("CustomResourceDefinition").replace("\n", "\r\n"): ["CustomResourceDefinition a.b"],
    }
    assert_gives(lambda file: lasting_objects(prunable_documents(literal(file))), cases)


def test_a_kustomization_is_plain_if_it_lists_only_the_files_of_flux():
    plain = "kind: Kustomization\nresources: [gotk-sync.yaml, gotk-components.yaml]\n"
    cases = {None: True, plain: True, f"{plain}patches: []": False, "resources: [apps]": False, "[broken": False}
    assert_gives(lambda text: kustomization_is_plain("path", literal(text))["condition"], cases)
