"""A deploy looks at what the cluster already holds, and stops before it harms that."""

import json
import re

import pytest
from cdktf import DataResource, Fn
from cdktf_cdktf_provider_kubernetes.provider import KubernetesProvider

from kube_addons import Calico, Cluster, ConfigSync, Flux, FluxSync, GitRepository, IpPool, Manifests, ManifestSource
from kube_addons_providers.kubectl import KubectlProvider

from ..support import samples
from ..support.apps import documents, manifests, set_variables, variable, warnings_of
from ..support.edits import failure

URL = "https://example.com/gitops.git"


def flux(path, url=URL, *, on=lambda stack, cluster: cluster, namespace="flux-system", **options):
    def app(stack, cluster):
        install, repository = samples.small_flux(namespace=namespace), GitRepository(url=url)
        Flux(stack, "flux", cluster=on(stack, cluster), repository=repository, path=path, install=install, **options)

    return app


def changes(rig):
    return sum(request["verb"] in ("create", "patch", "update", "delete") for request in rig.requests())


def flag_in(message):
    return re.search(r"(-(?:replace|target)=[-\w.]+?)[.,] ", message + " ")[1]


def made_in_this_stack(rig, version="1"):
    """A cluster whose address and credentials are unknown until a resource has been made."""
    api = rig.sandbox.cluster.api

    def cluster(stack, _):
        settings = {"host": api.url, "ca": api.ca_certificate, "token": api.token}
        made = DataResource(stack, "made", input=settings, triggers_replace={"version": version})
        host, ca, token = (Fn.lookup(made.get_any_map_attribute("output"), name) for name in settings)
        return Cluster.from_credentials(stack, "new", host=host, ca_certificate=ca, token=token)

    return cluster


@pytest.mark.parametrize("tofu", [False, True], ids=["terraform", "tofu"])
def test_one_stacks_state_neither_changes_nor_destroys_anothers_cluster(rig, tofu):
    def app(name):
        return manifests([samples.config_map("settings", of=name), samples.config_map(f"only-{name}")])

    staging = rig.start_over(tofu=tofu)
    rig.deploy(app("staging"))
    # From here on the same address leads to another cluster.
    rig.sandbox.cluster.reset()
    rig.start_over(tofu=tofu)
    rig.deploy(app("production"))

    before = changes(rig)
    stopped = failure(staging.plan)
    assert "test/cluster holds objects of this stack that another Terraform state deployed" in stopped
    assert "probably the wrong cluster" in failure(staging.destroy)
    assert changes(rig) == before

    rig.workspace = staging
    staging.apply(flag_in(stopped))
    rig.assert_settled()
    assert rig.get("configmap", "settings", "default")["data"] == {"of": "staging"}


def test_a_cluster_that_is_rebuilt_empty_converges_and_so_does_an_object_made_again_by_hand(rig):
    rig.deploy(flux("a"))
    rig.sandbox.cluster.reset()
    rig.deploy(flux("a"))
    rig.kubectl("delete", "serviceaccount", "source-controller", "-n", "flux-system")
    rig.kubectl("create", "serviceaccount", "source-controller", "-n", "flux-system")
    rig.deploy(flux("a"))
    assert rig.get("kustomization", "flux-system")["spec"]["path"] == "./a"


def test_a_cluster_that_is_replaced_in_the_same_stack_gets_the_exact_steps(rig):
    def app(version):
        def build(stack, cluster):
            source = ManifestSource.objects([samples.config_map("settings")])
            Manifests(stack, "m", cluster=made_in_this_stack(rig, version)(stack, cluster), source=source)

        return build

    rig.deploy(app("1"))
    stopped = failure(rig.load(app("2")).plan)
    assert "The address of test/new is not known" in stopped
    assert "localhost" not in stopped
    rig.workspace.apply(flag_in(stopped))
    rig.sandbox.cluster.reset()
    rig.deploy(app("2"))
    assert rig.get("configmap", "settings", "default")


def test_with_no_state_flux_does_not_repoint_a_root_that_syncs_something_else(rig):
    rig.deploy(flux("clusters/production", sync=FluxSync(sops=True)))
    before = changes(rig)
    rig.start_over()
    live = "syncs /clusters/production of example.com/gitops, and flux would point it at"
    assert f"{live} /clusters/staging of example.com/gitops" in failure(rig.load(flux("clusters/staging")).plan)
    other = flux("clusters/production", "https://example.com/other")
    assert f"{live} /clusters/production of example.com/other" in failure(rig.load(other).plan)
    assert "has decryption, which flux would drop" in failure(rig.load(flux("clusters/production")).plan)
    same = flux("./clusters/production/", "https://EXAMPLE.com/gitops", sync=FluxSync(sops=True))
    assert not rig.load(same).plan().is_empty

    # With an unknown address the check waits for the apply, and holds on each try.
    rig.load(flux("clusters/staging", on=made_in_this_stack(rig))).plan()
    assert "take_over=True" in failure(rig.workspace.run, "apply", "plan")
    assert "take_over=True" in failure(rig.workspace.apply)
    assert changes(rig) == before

    rig.deploy(flux("clusters/staging", on=made_in_this_stack(rig), take_over=True))
    rig.deploy(flux("clusters/moved", on=made_in_this_stack(rig)))
    assert rig.get("kustomization", "flux-system")["spec"]["path"] == "./clusters/moved"


def test_the_users_own_providers_are_used_for_the_check_or_synth_warns(rig):
    def own(*, reading):
        def cluster(stack, _):
            settings = {"config_path": rig.sandbox.environment["KUBECONFIG"]}
            kubernetes = KubernetesProvider(stack, "kubernetes", **settings) if reading else None
            kubectl = KubectlProvider(stack, "kubectl", **settings)
            return Cluster.from_providers(stack, "own", kubectl=kubectl, kubernetes=kubernetes)

        return cluster

    rig.deploy(flux("a", on=own(reading=False)))
    assert "pass kubernetes= to Cluster.from_providers" in warnings_of(flux("a", on=own(reading=False)))[0]
    rig.start_over()
    assert "syncs /a of" in failure(rig.load(flux("b", on=own(reading=True))).apply)


def test_a_new_name_for_the_root_stops_until_the_old_one_is_retired(rig):
    rig.deploy(flux("a"))
    assert "would make the Kustomization gitops/gitops" in failure(rig.load(flux("a", namespace="gitops")).plan)
    stopped = failure(rig.load(flux("a", sync=FluxSync(name="root"))).plan)
    rig.sandbox.run("sh", "-c", re.search(r"kubectl patch .*?'(?= Then)", stopped)[0])
    rig.workspace.apply(flag_in(stopped))
    rig.assert_settled()
    roots = {item["metadata"]["name"]: item["spec"].get("suspend") for item in rig.items("kustomizations")}
    assert roots == {"flux-system": True, "root": None}


@pytest.mark.parametrize("real", [False, True], ids=["own-crd", "real-crd"])
def test_a_root_sync_has_the_same_guards(rig, real):
    samples.serve_upstream(rig.mirror)
    if real:
        (crd,) = documents(samples.shared("upstream/config-sync/rootsync-crd.yaml").read_text())
        rig.mirror.add(samples.CONFIG_SYNC_URL, samples.dump(samples.operator_manifest("reconciler-manager", crd)))

    def app(directory, **options):
        return lambda stack, cluster: ConfigSync(
            stack, "sync", cluster=cluster, repository=URL, directory=directory, **options
        )

    for directory in ("a", "b"):
        rig.load(app(directory)).apply()
    assert "kubectl delete rootsync root-sync" in failure(rig.load(app("b", name="other")).plan)
    rig.start_over()
    assert "syncs /b of example.com/gitops, and sync would point it at /c" in failure(rig.load(app("c")).plan)
    assert not rig.load(app("c", take_over=True)).plan().is_empty


def test_an_ip_pool_goes_only_when_it_is_retired(rig):
    samples.serve_upstream(rig.mirror)
    first, second = "10.1.0.0/16", "10.2.0.0/16"

    def app(*cidrs, **options):
        pools = [IpPool(cidr=cidr) for cidr in cidrs]
        return lambda stack, cluster: Calico(stack, "calico", cluster=cluster, ip_pools=pools, **options)

    def asked(build):
        return re.search(r"would delete the IP pool .* retired_ip_pools=(\[.*?\])", failure(rig.load(build).plan))[1]

    rig.load(app(first)).apply()
    rig.deploy(app(second, first))
    raw = {"installation": {"calicoNetwork": {"ipPools": [{"cidr": second}]}}}
    assert asked(app(first)) == f'["{second}"]'
    assert asked(app(first, second, values=raw)) == f'["{first}"]'
    set_variables(rig.workspace, values=json.dumps(raw))
    assert asked(lambda stack, cluster: app(values=variable(stack, "values"))(stack, cluster)) == f'["{first}"]'
    set_variables(rig.workspace)
    assert asked(app()) == f'["{first}","{second}"]'
    assert asked(app(retired_ip_pools=[first])) == f'["{second}"]'
    rig.load(app(first, retired_ip_pools=[second])).apply()
    rig.load(app(first))
    rig.assert_settled()
    assert rig.get("installation", "default")["spec"]["calicoNetwork"] == {"ipPools": [{"cidr": first}]}
