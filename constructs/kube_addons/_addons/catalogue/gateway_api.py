"""The CRDs of the Gateway API."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

from constructs import Construct

from kube_addons import Addon, Cluster, ManifestSource, RemovalPolicy, checked

Channel = Literal["standard", "experimental"]

_RELEASES = "https://github.com/kubernetes-sigs/gateway-api/releases/download"


class GatewayApi(Addon):
    """A release's CRDs, and its policy against unsafe upgrades. See docs/catalogue.md.

    Args:
        source: A copy of the release's file, in place of the download.
    """

    VERSION = "v1.6.1"

    @checked
    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        cluster: Cluster,
        version: Annotated[str, r"v\d+\.\d+\.\d+(?:-[\w.]+)?", "a release such as 'v1.2.3'"] = VERSION,
        channel: Channel = "standard",
        source: ManifestSource | None = None,
        depends_on: Sequence[Any] = (),
        removal: RemovalPolicy = RemovalPolicy.RETAIN,
        enabled: bool = True,
        moved_from: str | Sequence[str] | Mapping[str, Sequence[str]] = (),
    ) -> None:
        super().__init__(
            scope, id, cluster=cluster, depends_on=depends_on, removal=removal, enabled=enabled, moved_from=moved_from
        )
        self.claim("The Gateway API")
        download = ManifestSource.url(f"{_RELEASES}/{version}/{channel}-install.yaml")
        self.add_objects(download if source is None else source)
