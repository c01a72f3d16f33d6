"""The names by which the add-ons and the commands know a release's inventory. See ``_helm/inventory.py``."""

LABEL = "kube-addons/inventory"
ATTEMPT, RUNNING, RESULT = "inventory", "running", "deployed"
"""The ids of the resources that write it: ahead of the release, once its owner has applied it, and after the waits."""
APIS, PORTS = "apis", "ports"
"""The keys under which it lists what Helm may be unable to upgrade."""
REPAIR = "repair"
"""The id of the record by which a user has a release upgraded, though nothing of it has changed."""


def inventory_name(namespace: str, release: str) -> str:
    return f"kube-addons.{namespace}.{release}"
