"""A minimal client of the sandbox's API server."""

import http.client
import json
import ssl
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class KubeApi:
    port: int
    ca_certificate: str = field(repr=False)
    token: str = field(repr=False)

    @property
    def url(self) -> str:
        return f"https://127.0.0.1:{self.port}"

    def send(
        self, method: str, path: str, body: object = None, timeout: float | None = 30
    ) -> http.client.HTTPSConnection:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_verify_locations(cadata=self.ca_certificate)
        connection = http.client.HTTPSConnection("127.0.0.1", self.port, context=context, timeout=timeout)
        # A custom resource takes no strategic patch.
        patch = "strategic-merge-patch" if path.startswith("/api/") else "merge-patch"
        content_type = f"application/{patch}+json" if method == "PATCH" else "application/json"
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": content_type}
        try:
            connection.request(method, path, None if body is None else json.dumps(body), headers)
        except BaseException:
            connection.close()
            raise
        return connection

    def status(self, method: str, path: str, body: Any = None) -> int:
        with closing(self.send(method, path, body)) as connection, connection.getresponse() as response:
            return response.status

    def get(self, path: str) -> Any:
        """None if it is not there."""
        with closing(self.send("GET", path)) as connection, connection.getresponse() as response:
            return None if response.status == 404 else json.load(response)

    def create(self, path: str, body: Any) -> Any:
        with closing(self.send("POST", path, body)) as connection, connection.getresponse() as response:
            return json.load(response)

    def items(self, path: str) -> list[dict[str, Any]]:
        return list((self.get(path) or {"items": []})["items"])

    def report(
        self, api: str, plural: str, item: Any, conditions: Mapping[str, tuple[bool, str]], fields: Mapping[str, object]
    ) -> None:
        """Sets the status of a custom resource. Each condition has whether it holds, and a message."""
        metadata = item["metadata"]
        since = {"lastTransitionTime": metadata["creationTimestamp"], "reason": "Played"}
        listed = [
            {"type": kind, "status": str(holds), "message": text, **since} for kind, (holds, text) in conditions.items()
        ]
        place = f"/namespaces/{metadata['namespace']}" if "namespace" in metadata else ""
        status = {"observedGeneration": metadata["generation"], "conditions": listed, **fields}
        # The API server stores nothing if nothing changes.
        self.status("PATCH", f"{api}{place}/{plural}/{metadata['name']}/status", {"status": status})
