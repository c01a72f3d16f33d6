"""Text stays text and addresses stay put, for any input."""

from random import Random

from cdktf import App, TerraformStack
from hypothesis import example, given, settings
from hypothesis import strategies as st

from kube_addons import (
    Cluster,
    Manifests,
    ManifestSource,
)
from kube_addons._objects.identity import object_key
from kube_addons._objects.yaml.writer import to_yaml
from kube_addons._terraform.naming import terraform_name

from ..support import samples
from ..support.apps import objects_of, synth, variable
from ..support.marks import extra
from ..support.texts import data, parse, texts


def assert_reads_back(value):
    assert parse(to_yaml(value)) == value
    compact = to_yaml({"spec": value}, on_one_line=["spec"])
    assert (parse(compact), compact.count("\n")) == ({"spec": value}, 1)


@given(st.dictionaries(texts, data))
@example({"<<": {"a": 1}, "k" * 200: "a\n\n", "b": "a \nb", "c": " a\nb", "d": "-", "e": "- a"})
@settings(max_examples=100)
def test_what_is_written_reads_back_the_same(value):
    assert_reads_back(value)


@extra
@given(st.dictionaries(texts, data))
@settings(max_examples=1000)
def test_so_it_does_in_a_long_run(value):
    assert_reads_back(value)


def test_a_token_from_another_stack_is_wired_through(tmp_path):
    app = App(outdir=str(tmp_path))
    first, second = TerraformStack(app, "first"), TerraformStack(app, "second")
    source = ManifestSource.objects([samples.config_map("a", value=variable(first, "v"))])
    Manifests(second, "m", cluster=Cluster.from_kubeconfig(second, "cluster"), source=source)
    app.synth()
    assert "data.terraform_remote_state" in (tmp_path / "stacks/second/cdk.tf.json").read_text()


names = st.text("abAB.-_:", min_size=1, max_size=3)
identities = st.tuples(
    st.sampled_from(["v1", "a.io/v1", "b.io/v1", "apps/v1"]),
    st.sampled_from(["Thing", "thing"]),
    names,
    st.none() | names,
)


@given(st.lists(identities, min_size=1, max_size=12, unique=True), st.randoms())
@example([("v1", "Thing", name, None) for name in ("a.b", "a-b", "a_b", "ab", "aB")], Random(1))
@settings(max_examples=10)
def test_addresses_are_distinct_and_ignore_order_and_version(chosen, random):
    def configuration(objects):
        return synth(
            lambda stack, cluster: Manifests(stack, "m", cluster=cluster, source=ManifestSource.objects(objects))
        )

    objects = [samples.thing(*identity) for identity in chosen]
    assert len(objects_of(configuration(objects), "m")) == len(objects)
    assert configuration(objects) == configuration(random.sample(objects, len(objects)))
    assert [object_key({**item, "apiVersion": item["apiVersion"].replace("v1", "v2")}) for item in objects] == list(
        map(object_key, objects)
    )


@given(st.lists(st.lists(st.text("aA1_-. é", min_size=1, max_size=3), min_size=1, max_size=3).map(tuple), unique=True))
def test_construct_paths_get_distinct_valid_names(paths):
    found = [terraform_name(path) for path in paths]
    assert len(set(found)) == len(paths)
    assert all(name.replace("-", "_").isidentifier() and name.isascii() for name in found)
