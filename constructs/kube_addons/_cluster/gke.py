"""The address and credentials of a GKE cluster, from Google's data sources."""

from kube_addons_providers.framework import TerraformProvider
from kube_addons_providers.google import CLIENT_CONFIG, DataContainerCluster
from kube_addons_providers.values import Value

from .._options import checks
from .._terraform.blocks import Blocks, reference
from .._terraform.expressions import SELF, choose, fn, matches, variable
from .._terraform.model import Draft
from .._terraform.specs import Dependencies
from .._terraform.templates import condition, template

_DNS = "control_plane_endpoints_config[0].dns_endpoint_config[0]"
_ENDPOINTS = {
    "public": "endpoint",
    "private": "private_cluster_config[0].private_endpoint",
    "dns": f"{_DNS}.endpoint",
}


def gke_settings(
    blocks: Blocks,
    provider: TerraformProvider,
    project: str,
    location: str,
    name: str,
    endpoint: str,
    depends_on: Dependencies,
) -> dict[str, Value]:
    checks.known("endpoint", endpoint, "it selects an attribute at synth")
    attribute = _ENDPOINTS[endpoint]
    has_endpoint = condition(
        fn.try_(fn.length(SELF.attr(attribute)).above(0), False),
        "The GKE cluster ",
        SELF.attr("name"),
        f" has no {endpoint} endpoint. Enable it, or choose another endpoint=.",
    )
    is_open = condition(
        fn.try_(SELF.attr(f"{_DNS}.allow_external_traffic"), True),
        *("The GKE cluster ", SELF.attr("name"), " refuses requests to its DNS endpoint. Turn on "),
        "allow_external_traffic in its dns_endpoint_config, or choose another endpoint=.",
    )
    lookup = DataContainerCluster(
        project=template(project),
        location=template(location),
        name=template(name),
        lifecycle={"postcondition": [has_endpoint, *[is_open] * (endpoint == "dns")]},
    )
    cluster = reference(blocks.declare("gke", lookup, provider=provider, depends_on=depends_on))
    host = cluster.attr(attribute)
    settings: dict[str, Value] = {"host": template("https://", host)}
    # The DNS endpoint has a publicly trusted certificate, which the cluster's own CA would reject. On a cluster that
    # has no other endpoint, Google gives that one for the public one.
    if endpoint != "dns":
        is_by_dns = fn.try_(host.equals(cluster.attr(_ENDPOINTS["dns"])) & ~matches(r"^[.\d:]+$", host), False)
        own_ca = fn.base64decode(cluster.attr("master_auth[0].cluster_ca_certificate"))
        settings["cluster_ca_certificate"] = choose(is_by_dns, "", own_ca)
    return settings


class _AccessTokens(dict[str, TerraformProvider]):
    """The provider of each of a stack's ephemeral tokens, by the token's name. CDKTF has no class for such a block."""

    def finish(self, draft: Draft) -> None:
        for name, provider in self.items():
            draft.put(("ephemeral", CLIENT_CONFIG, name), {"provider": provider.fqn})


def access_token(blocks: Blocks, provider: TerraformProvider) -> Value:
    """It is ephemeral, so an apply gets a new one, and neither a saved plan nor the state holds it."""
    blocks.model.versions.needs_write_only = True
    name = blocks.name_of("client")
    blocks.model.parts.of(_AccessTokens)[name] = provider
    return variable("ephemeral").attr(f"{CLIENT_CONFIG}.{name}.access_token")
