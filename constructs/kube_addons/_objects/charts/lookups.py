"""Plays an API server on loopback, so that a chart's ``lookup`` finds something at synth.

Helm has no flag that gives ``lookup`` its answers. Each is the release's own object, or a made-up one.
"""

import base64
import json
import re
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from secrets import token_hex
from urllib.parse import unquote, urlsplit

from ..objects import Object, make
from .files import files_of_copy, unpacked

_PATH = re.compile(r"/apis?/((?:[^/]+/)?v\d\w*)(?:/namespaces/([^/]+))?(?:/([A-Z]\w*)(?:/([^/]+))?)?")
_LIVE = "live-kube-addons-"
_LOOKUP = re.compile(rb"\blookup +[\"$.(]")


@dataclass(frozen=True)
class Answers:
    objects: str = field(repr=False)
    """The JSON of the objects that the release has."""
    words: frozenset[str] = field(repr=False)
    """Each kind, and each key of a Secret or ConfigMap, that the chart may ask for is among these."""

    makes_up_every_kind: bool = True
    """If this is False, only Secrets and ConfigMaps are made up."""

    def to(self, path: str) -> object:
        """Returns None for an object that is not there."""
        if not (found := _PATH.fullmatch(path)):
            return {}
        version, namespace, kind, name = found.groups()
        if kind is None:
            kinds = sorted(word for word in self.words if re.fullmatch(r"[A-Z]\w*", word))
            resources = [{"name": word, "kind": word, "namespaced": True} for word in kinds]
            return {"apiVersion": "v1", "kind": "APIResourceList", "groupVersion": version, "resources": resources}
        made_up = [make(version, kind, name or "kube-addons-other", namespace)] * self.makes_up_every_kind
        if kind in ("ConfigMap", "Secret"):
            data = dict.fromkeys(self.words, base64.b64encode(b"kube-addons-other").decode())
            made_up = [make(version, kind, name or "kube-addons-other", namespace, data=data)]
        if name is None:
            return {"apiVersion": version, "kind": f"{kind}List", "items": made_up}
        own = [item for item in json.loads(self.objects) if (item["kind"], item["metadata"]["name"]) == (kind, name)]
        return next(iter(own + made_up), None)


def answers_for(chart: Path, objects: Iterable[Object], values: Iterable[str]) -> Answers | None:
    """Returns None if the chart has no ``lookup``."""
    texts = [text.decode(errors="replace") for text in unpacked(files_of_copy(chart)).values() if _LOOKUP.search(text)]
    if not texts:
        return None
    listed, defaults = list(objects), files_of_copy(chart).get("values.yaml", b"").decode(errors="replace")
    text = " ".join((*texts, *values, defaults, *(item["kind"] for item in listed)))
    return Answers(json.dumps(listed), frozenset(re.findall(r"[-\w]+", text) + re.findall(r"[-\w][-.\w]*", text)))


def live_value(kind: str, key: str) -> str:
    """Returns a value for the ``data`` of a Secret or ConfigMap that no chart makes by itself."""
    text = f"{_LIVE}{key}"
    return base64.b64encode(text.encode()).decode() if kind == "Secret" else text


def holds_a_live_value(text: str) -> bool:
    return _LIVE in text or base64.b64encode(_LIVE[:15].encode()).decode() in text


def as_if_live(item: Object) -> Object:
    """Returns a Secret or ConfigMap with other values, as an earlier install or a person may have left it."""
    if item["kind"] not in ("ConfigMap", "Secret"):
        return item
    keys = [*(item.get("data") or ()), *(item.get("stringData") or ())]
    return {**item, "data": {key: live_value(item["kind"], key) for key in keys}, "stringData": None}


@contextmanager
def serving(answers: Answers, kubeconfig: Path) -> Iterator[None]:
    """Writes a kubeconfig for the server. The objects hold what the chart has rendered, so its path is a secret."""
    secret = f"/{token_hex(16)}"

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            path = unquote(urlsplit(self.path).path)
            answer = answers.to(path.removeprefix(secret)) if path.startswith(secret) else None
            self.send_response(404 if answer is None else 200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(answer or {}).encode())

        def log_message(self, format: str, *arguments: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        cluster = {"name": "it", "cluster": {"server": f"http://127.0.0.1:{server.server_port}{secret}"}}
        contexts = [{"name": "it", "context": {"cluster": "it"}}]
        kubeconfig.write_text(json.dumps({"clusters": [cluster], "contexts": contexts, "current-context": "it"}))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()
