"""Pulls a chart from an OCI registry."""

import json
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlencode

from ..._options.errors import ConfigError
from .helm import helm
from .http import Refused, get
from .lock import sha256_of

_MANIFEST = {"Accept": "application/vnd.oci.image.manifest.v1+json"}
_CHART_LAYER = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
_PROVENANCE_LAYER = "application/vnd.cncf.helm.chart.provenance.v1.prov"


def pull(reference: str, version: str, sign_in: Mapping[str, str], *, provenance: bool) -> bytes:
    """``reference`` is ``host/path``, and ``sign_in`` has the app's username and password, if it has any."""
    try:
        return _pull(reference, version, sign_in, _PROVENANCE_LAYER if provenance else _CHART_LAYER)
    except Refused as error:
        if sign_in or not error.wants_sign_in:
            raise
    except (json.JSONDecodeError, LookupError, TypeError):
        raise ConfigError("the answer is not that of an OCI registry.") from None
    try:
        return _pull_as_the_user(reference, version, provenance)
    except ConfigError as error:
        raise ConfigError(f"it takes a username and password, or a `helm registry login`: {error}") from None


def is_on_loopback(reference: str) -> bool:
    """Such a registry speaks plain HTTP."""
    return bool(re.match(r"(?:oci://)?(?:localhost|127\.0\.0\.1)(?::\d+)?/", reference))


def _pull(reference: str, version: str, sign_in: Mapping[str, str], media_type: str) -> bytes:
    host, _, path = reference.partition("/")
    scheme = "http" if is_on_loopback(reference) else "https"
    # Helm too knows Docker Hub by its short name.
    api = f"{scheme}://{'registry-1.docker.io' if host == 'docker.io' else host}/v2/{path}"
    # A tag cannot have a plus sign.
    manifest_url, authorization = f"{api}/manifests/{version.replace('+', '_')}", dict[str, str]()
    try:
        manifest = get(manifest_url, _MANIFEST)
    except Refused as error:
        if not error.wants_sign_in:
            raise
        authorization = _answer(error.challenge, sign_in)
        manifest = get(manifest_url, _MANIFEST | authorization)
    digests = [layer["digest"] for layer in json.loads(manifest)["layers"] if layer["mediaType"] == media_type]
    if not digests:
        raise ConfigError("the registry has an artifact of that name, with no such file in it.")
    content = get(f"{api}/blobs/{digests[0]}", authorization)
    if f"sha256:{sha256_of(content)}" != digests[0]:
        raise ConfigError("the file does not have the checksum that the registry gives for it.")
    return content


def _answer(challenge: str, sign_in: Mapping[str, str]) -> dict[str, str]:
    """Most registries name a server that gives a token, also to those who do not sign in."""
    if not challenge.lower().startswith("bearer "):
        return dict(sign_in)
    fields = dict(re.findall(r'(\w+)="([^"]*)"', challenge))
    granted = json.loads(get(f"{fields.pop('realm')}?{urlencode(fields)}", sign_in))
    return {"Authorization": f"Bearer {granted.get('token') or granted['access_token']}"}


def _pull_as_the_user(reference: str, version: str, provenance: bool) -> bytes:
    """Helm knows the user's own logins and credential helpers."""
    with tempfile.TemporaryDirectory(prefix="kube-addons-") as scratch:
        flags = [*["--prov"] * provenance, *["--plain-http"] * is_on_loopback(reference)]
        helm("pull", f"oci://{reference}", f"--version={version}", f"--destination={scratch}", *flags)
        for file in Path(scratch).glob("*.prov" if provenance else "*.tgz"):
            return file.read_bytes()
    raise ConfigError("the registry has no such file.")
