"""Terraform state in memory, behind the ``http`` backend.

Terraform rewrites a local state file after every resource, so an apply takes quadratic time. A remote
state is saved only now and then.
"""

import json
import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from ._http import Request, Response, serving
from ._workspace import Workspace


@contextmanager
def state_in_memory(workspace: Workspace) -> Iterator[None]:
    """Enter before the workspace loads its first configuration."""
    # The state may hold the user's secrets, and anyone on this machine can reach the port.
    path = f"/{secrets.token_hex()}"
    state = b""

    def handle(request: Request) -> Response:
        nonlocal state
        if request.path != path:
            return Response(403)
        if request.method == "GET":
            return Response(200, state) if state else Response(404)
        state = request.body
        return Response(200)

    with serving(handle) as url:
        backend = {"terraform": {"backend": {"http": {"address": url + path}}}}
        (workspace.folder / "backend.tf.json").write_text(json.dumps(backend))
        yield
