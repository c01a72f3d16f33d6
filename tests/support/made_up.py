"""Answers each download of a test that only synthesizes with a small file of the right kind."""

import json
import re
from contextlib import contextmanager
from functools import cache
from unittest import mock

from kube_addons import ArgoCd
from kube_addons._flux.install.releases import COMPONENTS
from kube_addons._objects.files import download
from kube_addons.sandbox._http import Response, serving

from . import charts, samples
from .catalogue import CHART_ADDONS, required_of

ARCHIVE = r".*/([-\w]+?)-(v?\d+\.\d+\.\d+.*)\.tgz"


@cache
def content(url):
    """An archive holds the time at which it was made, so each is made once."""
    if url.endswith("/index.yaml"):
        # An app in another process asks for an index, which cannot know what it is after.
        versions = {kind.CHART.name_at_synth(): [kind.VERSION] for kind in (*CHART_ADDONS, ArgoCd)}
        versions |= dict.fromkeys(("operator", "tigera-operator"), ("v3.31.7", "v3.32.1"))
        entries = {
            name: [{"version": version, "urls": [f"{name}-{version}.tgz"]} for version in each]
            for name, each in versions.items()
        }
        return json.dumps({"entries": entries}).encode()
    if chart := re.fullmatch(ARCHIVE, url):
        return charts.archive(*chart.groups(), _templates(chart[1]))
    if "/fluxcd/flux2/" in url:
        crds = [
            samples.crd("Thing", f"{name}.example.com", labels={"app.kubernetes.io/component": name})
            for name in COMPONENTS
        ]
        images = samples.config_map("images", all=" ".join(f"example.com/{name}:v1.0.0" for name in COMPONENTS))
        return samples.dump([*crds, images]).encode()
    made_up = samples.dump([samples.crd("Thing", "made-up.example.com")])
    return samples.upstream_files().get(url, made_up).encode()


def _templates(name):
    """What the library asks of a chart of the catalogue: CRDs behind its switch, and a Pod with its ServiceAccount."""
    kind = next((kind for kind in (*CHART_ADDONS, ArgoCd) if kind.CHART.name_at_synth() == name), None)
    if name == "argo-rollouts":
        # The manual installs this one with its switch.
        return {"templates/crd.yaml": charts.when("installCRDs", charts.crd("Rollout"))}
    return {} if kind is None else required_of(kind)


@contextmanager
def as_the_mirror():
    def handle(request):
        return Response(200, content(request.path.replace("/kube-addons-sandbox/", "https://")))

    def archive_url(chart_url, version, headers, real=download._archive_url):
        return f"{chart_url}-{version}.tgz" if chart_url.startswith(f"{server}/") else real(chart_url, version, headers)

    with (
        serving(handle) as server,
        mock.patch.dict("os.environ", KUBE_ADDONS_MIRROR=f"{server}/kube-addons-sandbox"),
        mock.patch.object(download, "_archive_url", archive_url),
    ):
        yield
