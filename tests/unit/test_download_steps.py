"""Each step by which Terraform reads YAML text, evaluated by Terraform."""

import yaml

from kube_addons._flux.guards import kustomization_is_plain, lasting_objects, prunable_documents
from kube_addons._kube.annotations import with_annotations, with_own_annotations, without_empty_annotations
from kube_addons._kube.download import documents, limits, normal
from kube_addons._terraform.expressions import fn, literal

from ..support.forms import BOMB
from ..support.terraform import assert_gives, evaluate

HEAD = "\napiVersion: v1\nkind: Pod\nmetadata:\n  name: a\n"


def test_lines_become_plain():
    cases = {"a": "\na\n", "a\n": "\na\n", "a\n\n": "\na\n\n", "a\r\nb\r\n": "\na\nb\n", "100%s": "\n100%s\n"}
    assert_gives(documents.with_plain_lines, {**cases, "\ufeffa\n\ufeffb\ufeff": "\na\nb\ufeff\n"})


def test_text_is_split_at_markers_that_stand_alone_at_the_margin():
    whole = ["\na: |\n  ---\n", "\n----\n", "\n---a\n", "\n...a\n"]
    cases = {
        "\na\n---\nb\n": ["\na\n", "\n\nb\n"],
        "\na\n...\nb\n": ["\na\n", "\n\nb\n"],
        "\n--- # note\na\n": ["\n", "\n# note\na\n"],
        "\na\n---\t{b: c}\n": ["\na\n", "\n{b: c}\n"],
    }
    assert_gives(documents.split_at_markers, {**cases, **{text: [text] for text in whole}})


def test_comments_directives_and_nulls_are_no_content():
    empty = ["\n", "\n  \n", "\n# a\n  # b\n", "\n%YAML 1.1\n", "\nnull\n", "\n ~ \n"]
    full = ["\na: b\n", "\n# a\n  b: c\n", "\nnull: a\n"]
    assert_gives(documents.has_content, dict.fromkeys(empty, False) | dict.fromkeys(full, True))


def test_the_header_is_the_three_keys_at_the_margin():
    cases = {
        f"{HEAD}spec:\n  kind: Other\n": HEAD.rstrip(),
        "\ndata:\n  a: b\nkind: A\nmetadata:\n# note\n\n  name: a\nz: 1\n": "\nkind: A\nmetadata:\n# note\n\n  name: a",
        '\n{"kind": "A"}\n': "",
    }
    assert_gives(documents.header_of, cases)


def test_a_document_is_described_by_its_header_alone_if_that_will_do():
    empty = dict.fromkeys(("namespace", "removal", "account", "component"), "")
    plain = {"key": "core/Pod/a", "api_version": "v1", "annotated": False, "exported": False, **empty}
    cases = {
        f"{HEAD}spec: [broken\n": plain,
        f"{HEAD}  annotations: {{a: b}}\n": {**plain, "annotated": True},
        f"{HEAD}  annotations: {{}}\n": plain,
        "\nname: &name a\napiVersion: v1\nkind: Pod\nmetadata: {name: *name}\n": plain,
        "\nkind: List\n": {"key": "", "component": "", "annotated": True, "removal": ""},
        f"{HEAD}  uid: a\n": {**plain, "exported": True},
        f"{HEAD}  annotations: {{kube-addons/removal: retain}}\n": {**plain, "annotated": True, "removal": "retain"},
    }
    assert_gives(lambda body: documents.description_of(literal(body)), cases)


def test_a_file_gives_its_objects_in_order_with_their_text():
    second = HEAD.replace("name: a", "name: b")
    found = evaluate(documents.documents_of(literal(f"---{HEAD}  annotations:\n---\n# none\n---{second}")))
    assert [(item["key"], item["body"]) for item in found] == [
        ("core/Pod/a", f"\n{HEAD}"),
        ("core/Pod/b", f"\n{second}"),
    ]


def test_a_key_is_repeated_if_it_is_not_empty():
    assert_gives(documents.repeated, {("a", "b"): [], ("b", "a", "b", "a", "a", "c"): ["a", "b"], ("", ""): []})


def test_aliases_count_only_where_one_has_an_anchor():
    cases = {"a: &x 1\nb: [*x, *x]\nc: *x": 3, "a: R&D and *bold*\nb: '*.example.com'": 0, "a: &x 1\nb: use *y\n": 0}
    assert_gives(lambda text: limits.alias_count(literal(text)), cases)


def test_text_is_decoded_up_to_the_limits_and_no_further():
    def aliases(count):
        return f"a: &x 1\nb: [{', '.join(['*x'] * count)}]"

    cases = {aliases(20): True, aliases(21): False, BOMB: False, "- " * 999 + "a": True, "- " * 1000 + "a": False}
    assert_gives(lambda text: fn.can(limits.decoded(literal(text))), {**cases, "[" * 1000 + "]" * 1000: False})


def test_annotations_join_those_of_the_object_and_not_of_its_template():
    added, pod = "a: b\n{0}c: D\n", "spec:\n  template:\n    metadata:\n      annotations:\n        x: y\n"
    cases = {
        f"\nmetadata:\n  name: a\n{pod}": f"\nmetadata:\n  annotations:\n    {added.format('    ')}  name: a\n{pod}",
        "\nmetadata:\n name: a\n annotations:\n  x: y\n":
            f"\nmetadata:\n name: a\n annotations:\n  {added.format('  ')}  x: y\n",
        "\nmetadata: {name: a}\n": "\nmetadata: {name: a}\n",
    }  # fmt: skip
    assert_gives(lambda body: with_annotations(literal(body), [["a: b"], ["c: ", fn.upper("d")]]), cases)


def test_an_annotations_key_with_nothing_in_it_is_dropped():
    forms = ["", " {}", " null", " ~ # none"]
    assert_gives(
        without_empty_annotations, {f"{HEAD}  annotations:{form}\nspec: 1\n": f"{HEAD}spec: 1\n" for form in forms}
    )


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


def test_an_annotation_that_the_file_has_already_stands_once():
    template = "spec:\n  annotations:\n    a.io/b: theirs\n"
    cases = {
        f"{HEAD}  annotations:\n    c: d\n    a.io/b: theirs\n{template}": (
            f"{HEAD}  annotations:\n    a.io/b: ours\n    c: d\n{template}"
        ),
        f"{HEAD}  annotations:\n    a.io/b: ours\n": f"{HEAD}  annotations:\n    a.io/b: ours\n",
    }
    assert_gives(lambda body: with_own_annotations(literal(body), {"a.io/b": "ours"}), cases)


def test_a_job_expires_only_if_its_own_spec_says_so_and_nothing_else_does():
    script = "  template: {args: ['ttlSecondsAfterFinished: 5']}\n"
    cases = {
        "spec:\n  ttlSecondsAfterFinished: 0\n": True,
        '{"spec": {"ttlSecondsAfterFinished":60}}': True,
        f"spec:\n{script}": False,
        f"spec:\n  ttlSecondsAfterFinished: 0\n{script}": False,
    }
    assert_gives(lambda body: normal.expires(literal(body)), cases)


def test_string_data_that_is_not_all_strings_is_left_for_the_api_server_to_refuse():
    def body(value):
        return f"\napiVersion: v1\nkind: Secret\nmetadata: {{name: a}}\nstringData: {{a: {value}}}\n"

    quoted, plain = evaluate(
        [normal.normal(literal({"key": "core/Secret/a", "body": body(v)})) for v in ("'on'", "on")]
    )
    assert (yaml.safe_load(quoted["body"])["data"], plain["body"]) == ({"a": "b24="}, body("on"))
