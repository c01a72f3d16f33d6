"""Reads a cluster by the names that kubectl takes, without the tenth of a second that kubectl needs to start."""

import base64

STATE_INVENTORY = "kube-addons/state-inventory"
"""The label of the ConfigMap that every deploy makes. The lists below leave it out."""
_built_in = {}
"""By the path of a built-in API, what it serves. That is the same on every control plane."""


class ClusterView:
    def __init__(self, cluster):
        self.cluster = cluster

    def get(self, kind, name, namespace="flux-system"):
        """The object, or None."""
        return self.cluster.system_api.get(f"{self._collection(kind, namespace)}/{name}")

    def items(self, kinds, namespace=None):
        """``kinds`` has commas between them."""
        lists = [self.cluster.system_api.get(self._collection(kind, namespace)) for kind in kinds.split(",")]
        items = [{"kind": found["kind"].removesuffix("List"), **item} for found in lists for item in found["items"]]
        return [item for item in items if STATE_INVENTORY not in item["metadata"].get("labels", {})]

    def names(self, kinds, namespace=None):
        return sorted(item["metadata"]["name"] for item in self.items(kinds, namespace))

    def uids(self, kinds, namespace=None):
        return {
            (item["kind"], item["metadata"].get("namespace"), item["metadata"]["name"]): item["metadata"]["uid"]
            for item in self.items(kinds, namespace)
        }

    def secret(self, name="flux-system", namespace="flux-system"):
        data = self.get("secret", name, namespace).get("data", {})
        return {key: base64.b64decode(value).decode() for key, value in data.items()}

    def requests(self, namespace=None):
        """What the API server was asked with the user's token. This class reads with another one."""
        requests = self.cluster.requests()
        return [item for item in requests if namespace in (None, item.get("objectRef", {}).get("namespace"))]

    def writes(self, namespace=None):
        """The verb, resource and name of each request to change something."""
        return [
            (item["verb"], item["objectRef"]["resource"], item["objectRef"].get("name"))
            for item in self.requests(namespace)
            if item["verb"] in ("create", "patch", "update", "delete")
        ]

    def deleted(self, namespace=None):
        deletes = [(resource, name) for verb, resource, name in self.writes(namespace) if verb == "delete"]
        return [(resource, name) for resource, name in deletes if not str(name).startswith("kube-addons.state-")]

    def _collection(self, kind, namespace):
        name, _, group = kind.lower().partition(".")
        for api in self._apis():
            for resource in self._served_by(api) if group in api else ():
                if name in (resource["name"], resource["singularName"], *resource.get("shortNames", ())):
                    place = f"/namespaces/{namespace}" if namespace and resource["namespaced"] else ""
                    return f"{api}{place}/{resource['name']}"
        raise AssertionError(f"The cluster has no kind {kind}.")

    def _apis(self):
        yield "/api/v1"
        groups = self.cluster.system_api.get("/apis")["groups"]
        yield from (f"/apis/{version['groupVersion']}" for group in groups for version in group["versions"])

    def _served_by(self, api):
        group = api.split("/")[2]
        if "." in group and not group.endswith(".k8s.io"):
            # An APIService that no Pod answers for has no list.
            return self._resources(api) if self.cluster.system_api.status("GET", api) == 200 else []
        if api not in _built_in:
            _built_in[api] = self._resources(api)
        return _built_in[api]

    def _resources(self, api):
        return self.cluster.system_api.get(api)["resources"]
