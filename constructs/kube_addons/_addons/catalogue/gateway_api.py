"""The CRDs of the Gateway API."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

from constructs import Construct

from kube_addons import Addon, Cluster, ManifestSource, RemovalPolicy, checked

Channel = Literal["standard", "experimental"]

_RELEASES = "https://github.com/kubernetes-sigs/gateway-api/releases/download"


class GatewayApi(Addon):
    """Installs the CRDs of the Gateway API, and its policy against unsafe upgrades.

    Example::

        GatewayApi(stack, "gateway-api", cluster=cluster)
        Traefik(stack, "ingress", cluster=cluster, gateway=Gateway())

    Args:
        cluster: The cluster to install on.
        version: The release of the Gateway API.
        channel: The ``experimental`` channel has further kinds and versions. The standard channel's policy refuses
            a later change to it.
        source: A copy of the release's file, in place of the download.
        objects: Further objects, such as a GatewayClass, which are applied after the CRDs.
        depends_on: Add-ons, resources or other constructs to wait for.
        removal: The CRDs stay unless this is ``RemovalPolicy.DESTROY``.
        enabled: Pass False if the cluster has the CRDs already, as GKE may.
        moved_from: The id that the add-on had in version 0.2.0.
    """

    VERSION = "v1.6.1"
    # It needs no Pod, and controllers look for its CRDs only as they start.
    STAGE = "network"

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
        objects: Sequence[Mapping[str, Any]] = (),
        depends_on: Sequence[Any] = (),
        removal: RemovalPolicy = RemovalPolicy.RETAIN,
        enabled: bool = True,
        moved_from: str | Sequence[str] | Mapping[str, Sequence[str]] = (),
    ) -> None:
        super().__init__(
            scope, id, cluster=cluster, depends_on=depends_on, removal=removal, enabled=enabled, moved_from=moved_from
        )
        self.channel = channel
        self.claim("The Gateway API")
        download = ManifestSource.url(f"{_RELEASES}/{version}/{channel}-install.yaml")
        self.add_objects(download if source is None else source)
        self.add_objects(objects)
