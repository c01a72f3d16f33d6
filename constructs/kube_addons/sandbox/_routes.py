"""Finds the handler of a request to a stand-in."""

from urllib.parse import unquote

from werkzeug.exceptions import HTTPException
from werkzeug.routing import Map, Rule

from ._http import Request


class Routes:
    def __init__(self, *routes: tuple[str, str, str]) -> None:
        """Each is a method, a path with ``<names>`` in it, and the name of a handler."""
        rules = [Rule(path, methods=[method], endpoint=handler) for method, path, handler in routes]
        self._adapter = Map(rules, merge_slashes=False).bind("localhost")

    def match(self, request: Request, *, prefix: str) -> tuple[str, dict[str, str]] | None:
        """The handler's name and its arguments. An argument may hold an escaped slash."""
        try:
            handler, arguments = self._adapter.match(request.quoted_path.removeprefix(prefix), request.method)
        except HTTPException:
            return None
        return handler, {name: unquote(value) for name, value in arguments.items()}
