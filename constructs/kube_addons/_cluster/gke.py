"""The address and credentials of a GKE cluster, from Google's data sources."""

from kube_addons_providers.framework import TerraformProvider
from kube_addons_providers.google import DataClientConfig, DataContainerCluster
from kube_addons_providers.values import Value

from .._options import checks
from .._terraform.blocks import Blocks, Dependencies, reference
from .._terraform.expressions import SELF, fn
from .._terraform.templates import condition, template

_ENDPOINTS = {
    "public": "endpoint",
    "private": "private_cluster_config[0].private_endpoint",
    "dns": "control_plane_endpoints_config[0].dns_endpoint_config[0].endpoint",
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
    client = reference(blocks.declare("client", DataClientConfig(), provider=provider))
    lookup = DataContainerCluster(
        project=template(project),
        location=template(location),
        name=template(name),
        lifecycle={"postcondition": [has_endpoint]},
    )
    cluster = reference(blocks.declare("gke", lookup, provider=provider, depends_on=depends_on))
    settings = {"host": template("https://", cluster.attr(attribute)), "token": client.attr("access_token")}
    # The DNS endpoint has a publicly trusted certificate, which the cluster's own CA would reject.
    if endpoint != "dns":
        settings["cluster_ca_certificate"] = fn.base64decode(cluster.attr("master_auth[0].cluster_ca_certificate"))
    return settings
