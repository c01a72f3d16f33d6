"""Binding for the alekc/kubectl provider."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypedDict, Unpack

from kube_addons_providers.framework import Construct

from ._provider import Provider
from .arguments import Resource
from .values import Value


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


@dataclass(frozen=True, kw_only=True)
class Manifest(Resource):
    TYPE = "kubectl_manifest"
    yaml_body: Value
    server_side_apply: bool
    force_conflicts: bool
    field_manager: Value
    validate_schema: bool
    wait_for_rollout: bool
    override_namespace: Value | None = None
    sensitive_fields: Sequence[Value] | Value | None = None
    ignore_fields: Sequence[Value] | Value | None = None
    apply_only: bool | Value | None = None
    wait: bool | None = None
    delete_cascade: Literal["Background", "Foreground"] | None = None
    wait_for: Mapping[str, object] | None = None
    timeouts: Mapping[str, Value | str] | None = None
