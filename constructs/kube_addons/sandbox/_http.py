"""A loopback HTTP server around one function."""

import json
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    query: Mapping[str, str]
    token: str = field(repr=False)
    body: bytes = field(repr=False)
    quoted_path: str = ""
    """As it was sent, where an escaped slash differs from a real one."""

    def json(self) -> Any:
        return json.loads(self.body or b"{}")


@dataclass(frozen=True)
class Response:
    status: int
    body: Any = b""
    """Bytes, or data to send as JSON."""
    headers: Mapping[str, str] = field(default_factory=dict)


@contextmanager
def serving(handle: Callable[[Request], Response]) -> Iterator[str]:
    """Serve on a free port, and give the server's URL."""

    class Handler(BaseHTTPRequestHandler):
        def respond(self) -> None:
            url = urlsplit(self.path)
            body = self.rfile.read(int(self.headers.get("Content-Length") or 0))
            token = self.headers.get("Private-Token") or self.headers.get("Authorization", "").rpartition(" ")[2]
            query = dict(parse_qsl(url.query))
            response = handle(Request(self.command, unquote(url.path), query, token, body, url.path))
            is_bytes = isinstance(response.body, bytes)
            content = response.body if is_bytes else json.dumps(response.body).encode()
            with suppress(ConnectionError):
                self.send_response(response.status)
                self.send_header("Content-Type", "text/plain" if is_bytes else "application/json")
                self.send_header("Content-Length", str(len(content)))
                for name, value in response.headers.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(content)

        do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = do_CONNECT = respond

        def log_message(self, format: str, *args: Any) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True)
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
            thread.join()
