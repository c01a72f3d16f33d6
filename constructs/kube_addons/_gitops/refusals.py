"""Refuses the hand-over of a release that an engine could never install."""

import re
from urllib.parse import urlsplit

from .._apply.owner import Owner
from .._apply.upstream import users_mirror
from .._charts.chart import Chart, OciChart, RepositoryChart
from .._charts.options import FLAGS
from .._charts.release import Release
from .._objects.files.lock import without_credentials
from .._options.errors import ConfigError
from .._options.tokens import is_token

_PASSED_ON = ("timeout_seconds", "wait", "wait_for_jobs", "max_history", "disable_webhooks", "skip_crds")
_ECR = r"\d+\.dkr[-.]ecr[-.].*"
_OTHER_CLOUD_REGISTRIES = r".*(?:-docker\.pkg\.dev|\.azurecr\.\w+)"


def pullable(owner: Owner, chart: Chart, engine: str) -> RepositoryChart | OciChart:
    """Returns the chart if the engine can pull it by itself."""
    if not isinstance(chart, RepositoryChart | OciChart):
        raise ConfigError(f"{engine} cannot read a local chart; publish it, or drop managed_by.")
    if without_credentials(chart.location) != chart.location:
        raise ConfigError(
            "its repository's address has a credential in its query, which cannot go to Git; pass password=."
        )
    host, mirror = urlsplit(chart.location).hostname or "", users_mirror(owner)
    if mirror and (isinstance(chart, RepositoryChart) or chart.mirror) and urlsplit(mirror).hostname != host:
        raise ConfigError(
            f"synth reads its chart from your mirror, but {engine} would ask {host}. Pass a chart= whose address is on "
            "the mirror's host, or one in a registry that the cluster reaches. Or vendor it, and drop the mirror."
        )
    if isinstance(chart, OciChart) and re.fullmatch(_ECR, host):
        raise ConfigError(f"{engine} cannot sign in to {host}, whose passwords last for 12 hours; drop managed_by.")
    if isinstance(chart, OciChart) and re.fullmatch(_OTHER_CLOUD_REGISTRIES, host) and chart.password is None:
        raise ConfigError(f"{engine} does not have your login for {host}; pass a username= and a password= that lasts.")
    return chart


def refuse_what_cannot_be_passed_on(release: Release, engine: str) -> None:
    if release.write_only:
        raise ConfigError("a WriteOnly value cannot go to Git; have the chart name a Secret, and put that in objects=.")
    for option, default in FLAGS.items():
        if (given := getattr(release.options, option)) != default and (option not in _PASSED_ON or is_token(given)):
            raise ConfigError(f"helm's {option} cannot be passed on to {engine}; drop it.")
    if release.integers:
        raise ConfigError(f"helm's integers cannot be passed on to {engine}; drop it.")
