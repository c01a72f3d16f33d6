"""Binding for the alekc/kubectl provider."""

from collections.abc import Mapping, Sequence
from typing import Any, Required, TypedDict, Unpack

from kube_addons_providers.framework import Construct, TerraformProvider

from ._base import Blocks, Dependencies, Provider, Resource

__all__ = ["KubectlProvider", "Manifest"]


class ProviderArguments(TypedDict, total=False):
    host: str
    token: str
    cluster_ca_certificate: str
    client_certificate: str
    client_key: str
    config_path: str
    config_paths: Sequence[str]
    config_context: str
    load_config_file: bool
    proxy_url: str
    tls_server_name: str
    apply_retry_count: int
    exec: Mapping[str, Any]


class KubectlProvider(Provider):
    SOURCE = "alekc/kubectl"
    # From 2.3 the provider refuses a cluster address that is unknown until apply.
    VERSION = "~> 2.1.3"

    def __init__(
        self, scope: Construct, id: str, *, alias: str | None = None, **arguments: Unpack[ProviderArguments]
    ) -> None:
        super().__init__(scope, id, alias, arguments)


class ManifestArguments(TypedDict, total=False):
    yaml_body: Required[str]
    server_side_apply: bool
    force_conflicts: bool
    field_manager: str
    validate_schema: bool
    apply_only: bool | str
    sensitive_fields: Sequence[str] | str
    ignore_fields: Sequence[str]
    wait: bool
    delete_cascade: str
    wait_for_rollout: bool
    wait_for: Mapping[str, Any]
    for_each: str
    lifecycle: Mapping[str, Any]


class Manifest(Resource):
    TYPE = "kubectl_manifest"

    def __init__(
        self,
        blocks: Blocks,
        id: str,
        *,
        provider: TerraformProvider | None = None,
        depends_on: Dependencies = (),
        **arguments: Unpack[ManifestArguments],
    ) -> None:
        super().__init__(blocks, id, provider, depends_on, arguments)
