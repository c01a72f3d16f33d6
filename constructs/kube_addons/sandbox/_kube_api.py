"""A minimal client of the sandbox's API server."""

import http.client
import json
import ssl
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
        content_type = "application/strategic-merge-patch+json" if method == "PATCH" else "application/json"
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

    def items(self, path: str) -> list[dict[str, Any]]:
        with closing(self.send("GET", path)) as connection, connection.getresponse() as response:
            return list(json.load(response)["items"])
