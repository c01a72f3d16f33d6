"""Bases of the small bindings. Each declares its arguments as a TypedDict in the provider's own words."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from .framework import (
    Construct,
    ITerraformDependable,
    TerraformDataSource,
    TerraformElement,
    TerraformProvider,
    TerraformProviderGeneratorMetadata,
    TerraformResource,
    TerraformStack,
)

Dependencies = Sequence[ITerraformDependable]


def _without_meta_arguments(element: TerraformElement, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """CDKTF drops meta-arguments from an element's attributes, so they become overrides."""
    attributes = dict(arguments)
    for name in ("for_each", "lifecycle"):
        if name in attributes:
            element.add_override(name, attributes.pop(name))
    return attributes


class Provider(TerraformProvider):
    SOURCE: ClassVar[str]
    VERSION: ClassVar[str]

    def __init__(self, scope: Construct, id: str, alias: str | None, arguments: Mapping[str, Any]) -> None:
        name = self.SOURCE.partition("/")[2]
        # The last provider's version wins in a stack, and a pin of the user's must stand.
        pinned = any(other.terraform_resource_type == name for other in TerraformStack.of(scope).all_providers())
        super().__init__(
            scope,
            id,
            terraform_resource_type=name,
            terraform_provider_source=self.SOURCE,
            terraform_generator_metadata=TerraformProviderGeneratorMetadata(
                provider_name=name, provider_version=None if pinned else self.VERSION
            ),
        )
        self._alias = alias
        # Overrides, because CDKTF snake-cases the keys of a provider's attributes, even inside maps.
        for key, value in arguments.items():
            self.add_override(key, value)

    @property
    def alias(self) -> str | None:
        return self._alias

    @alias.setter
    def alias(self, value: str | None) -> None:
        self._alias = value


class Resource(TerraformResource):
    TYPE: ClassVar[str]

    def __init__(
        self,
        scope: Construct,
        id: str,
        provider: TerraformProvider | None,
        depends_on: Dependencies,
        arguments: Mapping[str, Any],
    ) -> None:
        super().__init__(
            scope,
            id,
            terraform_resource_type=self.TYPE,
            provider=provider,
            depends_on=list(depends_on) or None,
        )
        self._arguments = _without_meta_arguments(self, arguments)

    def _synthesize_attributes(self) -> Mapping[str, Any]:
        return self._arguments


class DataSource(TerraformDataSource):
    TYPE: ClassVar[str]

    def __init__(
        self,
        scope: Construct,
        id: str,
        provider: TerraformProvider | None,
        depends_on: Dependencies,
        arguments: Mapping[str, Any],
    ) -> None:
        super().__init__(
            scope,
            id,
            terraform_resource_type=self.TYPE,
            provider=provider,
            depends_on=list(depends_on) or None,
        )
        self._arguments = _without_meta_arguments(self, arguments)

    def _synthesize_attributes(self) -> Mapping[str, Any]:
        return self._arguments
