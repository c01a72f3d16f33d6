"""The base of the providers that have a small binding."""

from collections.abc import Mapping
from typing import Any, ClassVar

from .framework import Construct, TerraformProvider, TerraformProviderGeneratorMetadata, TerraformStack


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
