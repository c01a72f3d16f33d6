"""Where a chart comes from."""

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from kube_addons_providers.values import Value

from .._kube.upstream import mirror_of, mirrored
from .._options import checks
from .._options.errors import ConfigError
from .._options.tokens import is_token
from .._terraform.templates import Template, optional_template, template
from .metadata import digest_of, read_metadata

if TYPE_CHECKING:
    from .._terraform.site import Site


class HelmChart:
    """Where a chart comes from."""

    @staticmethod
    def repository(url: str, name: str, *, username: str | None = None, password: str | None = None) -> "HelmChart":
        """A chart in an HTTP repository, through the mirror if one is set."""
        return RepositoryChart(url, name, username=username, password=password)

    @staticmethod
    def oci(
        reference: str, *, username: str | None = None, password: str | None = None, mirror: bool = False
    ) -> "HelmChart":
        """A reference such as ``oci://registry/path/chart``. The add-on's version is its tag.

        With ``mirror``, and if one is set, it is read from ``<mirror>/registry/path/chart-<version>.tgz``.
        """
        return OciChart(reference, mirror, username=username, password=password)

    @staticmethod
    def local(path: str | os.PathLike[str]) -> "HelmChart":
        """A folder or archive. The release is upgraded when one of the chart's files changes."""
        return LocalChart(os.fspath(path) if isinstance(path, os.PathLike) else path)


@dataclass(frozen=True)
class Chart(HelmChart, ABC):
    """What a release asks of every kind of HelmChart."""

    location: str = field(repr=False)
    username: str | None = field(default=None, kw_only=True)
    password: str | None = field(default=None, kw_only=True, repr=False)

    def check(self) -> None:
        checks.instance("the chart's location", self.location, str)
        self._check_location()
        if (self.username is None) != (self.password is None):
            raise ConfigError("the chart's username and password go together; pass both.")
        if self.password is not None:
            checks.secret("the chart's password", self.password)

    def check_version(self, version: str | None) -> None:
        if version is None:
            raise ConfigError("version is missing; pass the chart's, such as '1.2.3'. Only a local chart needs none.")
        checks.matches("version", version, r"v?\d+\.\d+\.\d+(?:[-+][-+\w.]+)?", "an exact version such as '1.2.3'")

    def digest(self) -> str:
        """Changes when the chart does and its version may not."""
        return ""

    @abstractmethod
    def _check_location(self) -> None: ...

    @abstractmethod
    def name_at_synth(self) -> str: ...

    @abstractmethod
    def arguments(self, site: "Site", version: Template | None) -> Mapping[str, Value | None]:
        """The arguments by which a ``helm_release`` finds the chart."""


@dataclass(frozen=True)
class RepositoryChart(Chart):
    name: str

    def _check_location(self) -> None:
        if self.location.startswith("oci://"):
            raise ConfigError("the chart's repository is an OCI registry; use HelmChart.oci('oci://host/path/chart').")
        checks.url("the chart's repository", self.location, "https", "http")
        checks.matches("the chart's name", self.name, r"[-\w.]+", "a name such as 'tigera-operator'")

    def name_at_synth(self) -> str:
        return self.name

    def arguments(self, site: "Site", version: Template | None) -> Mapping[str, Value | None]:
        return {"repository": mirrored(site, self.location), "chart": template(self.name), "version": version}


@dataclass(frozen=True)
class OciChart(Chart):
    mirror: bool

    def _check_location(self) -> None:
        allowed = "'oci://registry/path/chart', with no tag"
        checks.matches("the chart's reference", self.location, r"oci://[^/@\s]+(?:/[-\w.]+)+", allowed)
        checks.flag("the chart's mirror", self.mirror)
        if self.mirror:
            checks.known("the chart's reference", self.location, "mirror=True makes an address of it at synth")

    def name_at_synth(self) -> str:
        return self.location.rpartition("/")[2]

    def arguments(self, site: "Site", version: Template | None) -> Mapping[str, Value | None]:
        repository, _, name = self.location.rpartition("/")
        if self.mirror and version and (mirror := mirror_of(site)):
            return {
                "chart": template(mirror, self.location.removeprefix("oci://"), "-", version, ".tgz"),
                "version": version,
            }
        if is_token(name):
            return {"chart": template(self.location), "version": version}
        return {"repository": template(repository), "chart": template(name), "version": version}


class LocalChart(Chart):
    @property
    def _path(self) -> Path:
        return Path(os.path.abspath(os.path.expanduser(self.location)))

    def _check_location(self) -> None:
        if not is_token(self.location) and not (self.location and self._path.exists()):
            checks.refuse("the chart's path", self.location, "a folder or archive that exists")

    def check_version(self, version: str | None) -> None:
        if version is not None:
            super().check_version(version)

    def digest(self) -> str:
        return "" if is_token(self.location) else digest_of(self._path)

    def name_at_synth(self) -> str:
        return "" if is_token(self.location) else read_metadata(self._path).name

    def arguments(self, site: "Site", version: Template | None) -> Mapping[str, Value | None]:
        if is_token(self.location):
            return {"chart": template(self.location), "version": version}
        # With no version, the provider plans the installed one, whatever the chart says.
        own_version = optional_template(read_metadata(self._path).version or None)
        return {"chart": template(str(self._path)), "version": version or own_version}
