"""How Terraform reads the files that Git has, evaluated by Terraform."""

from kube_addons._flux.guards import kustomization_is_plain, lasting_objects, prunable_documents
from kube_addons._terraform.expressions import literal

from ..support.terraform import assert_gives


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
