"""One stack with every kind of resource and every kind of reference between them."""

from kube_addons import (
    Calico,
    Cluster,
    ConfigManagement,
    ConfigSync,
    Flux,
    GitAuth,
    GitHubRepository,
    HelmOperator,
    Manifests,
    ManifestSource,
    SourceController,
)

from . import samples
from .apps import variable


def every_addon(stack, _):
    cluster = Cluster.from_gke(stack, "gke", project="acme", location="europe-west1", name="prod")
    calico = Calico(stack, "calico", cluster=cluster)
    new = GitHubRepository(owner="acme", name="new", create=True)
    branched = GitHubRepository(owner="acme", name="old", branch="prod")
    return [
        calico,
        Flux(stack, "flux", cluster=cluster, repository=new, depends_on=[calico]),
        Flux(stack, "other", cluster=cluster, repository=branched, install=samples.small_flux(namespace="other")),
        SourceController(stack, "source", cluster=cluster),
        HelmOperator(stack, "helm", cluster=cluster, auth=GitAuth.ssh_key(variable(stack, "key"))),
        ConfigManagement(stack, "acm", cluster=cluster),
        ConfigSync(stack, "sync", cluster=cluster, image="example.com/a"),
        Manifests(stack, "m", cluster=cluster, source=ManifestSource.objects([samples.config_map("a")])),
    ]


def blocks(configuration):
    """Each resource and data source, by address."""
    return {
        f"{prefix}{kind}.{name}": body
        for mode, prefix in (("resource", ""), ("data", "data."))
        for kind, named in configuration.get(mode, {}).items()
        for name, body in named.items()
    }
