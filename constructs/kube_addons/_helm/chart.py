"""Where a chart comes from."""

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from kube_addons_providers.values import Value

from .._kube.upstream import mirrored
from .._options import checks
from .._options.errors import ConfigError
from .._options.tokens import is_token
from .._terraform.templates import Template, optional_template, template
from .metadata import read_metadata

if TYPE_CHECKING:
    from .._terraform.site import Site


class HelmChart:
    """Where a chart comes from."""

    @staticmethod
    def repository(url: str, name: str, *, username: str | None = None, password: str | None = None) -> "HelmChart":
        """A chart in an HTTP repository, through the mirror if one is set."""
        return RepositoryChart(url, name, username=username, password=password)

    @staticmethod
    def oci(reference: str, *, username: str | None = None, password: str | None = None) -> "HelmChart":
        """A reference such as ``oci://registry/path/chart``. The add-on's version is its tag."""
        return OciChart(reference, username=username, password=password)

    @staticmethod
    def local(path: str | os.PathLike[str]) -> "HelmChart":
        """A folder or archive. The release is upgraded when the chart's own version changes."""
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

    @abstractmethod
    def _check_location(self) -> None: ...

    @abstractmethod
    def arguments(self, site: "Site", version: Template) -> Mapping[str, Value | None]:
        """The arguments by which a ``helm_release`` finds the chart."""


@dataclass(frozen=True)
class RepositoryChart(Chart):
    name: str

    def _check_location(self) -> None:
        checks.url("the chart's repository", self.location, "https", "http")
        checks.matches("the chart's name", self.name, r"[-\w.]+", "a name such as 'tigera-operator'")

    def arguments(self, site: "Site", version: Template) -> Mapping[str, Value | None]:
        return {"repository": mirrored(site, self.location), "chart": template(self.name), "version": version}


class OciChart(Chart):
    def _check_location(self) -> None:
        allowed = "'oci://registry/path/chart', with no tag"
        checks.matches("the chart's reference", self.location, r"oci://[^/@\s]+(?:/[-\w.]+)+", allowed)

    def arguments(self, site: "Site", version: Template) -> Mapping[str, Value | None]:
        repository, _, name = self.location.rpartition("/")
        if is_token(name):
            return {"chart": template(self.location), "version": version}
        return {"repository": template(repository), "chart": template(name), "version": version}


class LocalChart(Chart):
    def _check_location(self) -> None:
        if not is_token(self.location) and not (self.location and Path(self.location).expanduser().exists()):
            checks.refuse("the chart's path", self.location, "a folder or archive that exists")

    def arguments(self, site: "Site", version: Template) -> Mapping[str, Value | None]:
        if is_token(self.location):
            return {"chart": template(self.location)}
        path = os.path.abspath(os.path.expanduser(self.location))
        # With no version, the provider plans the installed one, whatever the chart says.
        return {"chart": template(path), "version": optional_template(read_metadata(Path(path)).version or None)}
