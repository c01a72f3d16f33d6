"""The address and credentials of a GKE cluster, from Google's data sources."""

from collections.abc import Sequence

from kube_addons_providers.framework import ITerraformDependable, TerraformProvider
from kube_addons_providers.google import DataClientConfig, DataContainerCluster

from .._options import checks
from .._terraform.site import Site
from .._terraform.templates import condition, interpolate, template

_ENDPOINTS = {
    "public": "endpoint",
    "private": "private_cluster_config[0].private_endpoint",
    "dns": "control_plane_endpoints_config[0].dns_endpoint_config[0].endpoint",
}


def gke_settings(
    site: Site,
    provider: TerraformProvider,
    project: str,
    location: str,
    name: str,
    endpoint: str,
    depends_on: Sequence[ITerraformDependable],
) -> dict[str, str]:
    checks.matches("project", project, r"[a-z0-9][-a-z0-9.:]*", "a Google Cloud project id")
    checks.matches("location", location, r"[a-z]+-[a-z]+\d+(?:-[a-z])?", "a region or zone such as 'europe-west1'")
    checks.dns_label("name", name)
    checks.known("endpoint", endpoint, "it selects an attribute at synth")
    checks.one_of("endpoint", endpoint, _ENDPOINTS)
    attribute = _ENDPOINTS[endpoint]
    has_endpoint = condition(
        f"try(length(self.{attribute}) > 0, false)",
        f"The GKE cluster ${{self.name}} has no {endpoint} endpoint. Enable it, or choose another endpoint=.",
    )
    site.declare(DataClientConfig, "client", provider=provider)
    site.declare(
        DataContainerCluster,
        "gke",
        provider=provider,
        depends_on=depends_on,
        project=template(project),
        location=template(location),
        name=template(name),
        lifecycle={"postcondition": [has_endpoint]},
    )
    cluster = f"data.google_container_cluster.{site.name_of('gke')}"
    settings = {
        "host": "https://" + interpolate(f"{cluster}.{attribute}"),
        "token": interpolate(f"data.google_client_config.{site.name_of('client')}.access_token"),
    }
    # The DNS endpoint has a publicly trusted certificate, which the cluster's own CA would reject.
    if endpoint != "dns":
        settings["cluster_ca_certificate"] = interpolate(
            f"base64decode({cluster}.master_auth[0].cluster_ca_certificate)"
        )
    return settings
