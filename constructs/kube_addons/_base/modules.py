"""Terraform modules of AWS resources that belong to an add-on."""

from collections.abc import Mapping, Sequence
from typing import Any

from kube_addons_providers.framework import TerraformHclModule
from kube_addons_providers.values import to_json

from .._apply.owner import Owner
from .._cluster.eks import EksCluster
from .._objects.removal import RemovalPolicy
from .._options.errors import ConfigError
from .._options.mappings import present
from .._terraform.dependencies import UsersBlock
from .._terraform.templates import as_typed


def eks_of(owner: Owner, option: str) -> EksCluster:
    if owner.cluster.eks is None:
        raise ConfigError(f"{option} needs the name and region of an EKS cluster; make it with Cluster.from_eks.")
    return owner.cluster.eks


def declare_module(
    owner: Owner, name: str, source: str, version: str | None, inputs: Mapping[str, Any], retain: Sequence[str]
) -> TerraformHclModule:
    """The module's address comes from the cluster and ``name``, so a renamed add-on keeps its resources."""
    address, provider = owner.inventory.name_of(name), owner.cluster.eks and owner.cluster.eks.provider
    module = TerraformHclModule(
        owner.scope, name, source=source, version=version, providers=[provider] if provider else None
    )
    module.override_logical_id(address)
    given = present(**inputs)
    for key, value in given.items():
        module.add_override(key, to_json(as_typed(value)))
    owner.modules[name] = (module, given)
    owner.cloud_resources += [UsersBlock(owner.model, module)] * owner.enabled

    if retain and owner.removal is RemovalPolicy.RETAIN:
        owner.retains = f"module.{address}.{retain[0]}"
    if not owner.enabled and owner.removal is RemovalPolicy.RETAIN:
        for resource in [""] if owner.orphans else retain:
            owner.model.forgotten.append(f"module.{address}.{resource}".rstrip("."))
    return module
