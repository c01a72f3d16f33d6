"""Where Calico is published."""

DEFAULT_VERSION = "v3.32.1"
CHART_REPOSITORY = "https://docs.tigera.io/calico/charts"
CHART_NAME = "tigera-operator"


def crds_url(version: str) -> str:
    """This file holds every CRD of crds.yaml too."""
    return f"https://raw.githubusercontent.com/projectcalico/calico/{version}/manifests/operator-crds.yaml"
