"""Bases of the small bindings. Each declares its arguments as a TypedDict in the provider's own words."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar

from kube_addons_providers.framework import (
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


def reference(provider: TerraformProvider) -> str:
    """``name.alias``, asked of Node once."""
    known: dict[str, str] = vars(provider)
    if "_reference" not in known:
        known["_reference"] = provider.fqn
    return known["_reference"]


class Blocks(TerraformElement):
    """A construct's ``locals``, ``removed`` and ``import`` blocks, and its small resources.

    Calls into Node dominate the synth of a fleet, so all of it crosses in one piece. CDKTF merges the
    fragment of a resource's own element over this one, so an override wins as usual.
    """

    def __init__(self, scope: Construct, path: str, prefix: str) -> None:
        super().__init__(scope, "blocks")
        self.scope, self.path, self.prefix = scope, path, prefix
        self.locals: dict[str, Any] = {}
        self.removed: list[Mapping[str, Any]] = []
        self.imports: list[Mapping[str, Any]] = []
        self._bodies: dict[str, dict[str, dict[str, dict[str, Any]]]] = {"resource": {}, "data": {}}

    def register(self, item: object, mode: str, kind: str, id: str, depends_on: Dependencies) -> dict[str, Any]:
        """Record ``item`` as ``<kind>.<prefix>_<id>``, and return its body, with the dependencies known here."""
        name = f"{self.prefix}_{id}"
        vars(item)["_address"] = f"{'data.' if mode == 'data' else ''}{kind}.{name}"
        body: dict[str, Any] = {"//": {"metadata": {"path": f"{self.path}/{id}"}}}
        self._bodies[mode].setdefault(kind, {})[name] = body
        addresses = [vars(other)["_address"] for other in depends_on if "_address" in vars(other)]
        if addresses:
            body["depends_on"] = addresses
        return body

    def to_terraform(self) -> Any:
        blocks = {"locals": self.locals, "removed": self.removed, "import": self.imports, **self._bodies}
        return {name: content for name, content in blocks.items() if content}


def unregistered(depends_on: Dependencies) -> Dependencies | None:
    """The user's own dependencies, which only CDKTF can name."""
    return [item for item in depends_on if "_address" not in vars(item)] or None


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


class Block:
    """A resource or data source, which becomes a CDKTF element only when something needs one."""

    MODE: ClassVar[str]
    TYPE: ClassVar[str]

    def __init__(
        self,
        blocks: Blocks,
        id: str,
        provider: TerraformProvider | None,
        depends_on: Dependencies,
        arguments: Mapping[str, Any],
    ) -> None:
        self._blocks, self._id = blocks, id
        self.body = blocks.register(self, self.MODE, self.TYPE, id, depends_on)
        self.body.update(arguments)
        if provider is not None:
            self.body["provider"] = reference(provider)
        if foreign := unregistered(depends_on):
            self.element = self._new_element(foreign)

    def _new_element(self, depends_on: Dependencies | None) -> TerraformResource | TerraformDataSource:
        kind = TerraformDataSource if self.MODE == "data" else TerraformResource
        element = kind(self._blocks.scope, self._id, terraform_resource_type=self.TYPE, depends_on=depends_on)
        element.override_logical_id(f"{self._blocks.prefix}_{self._id}")
        return element

    @cached_property
    def element(self) -> TerraformResource | TerraformDataSource:
        return self._new_element(None)

    @property
    def fqn(self) -> str:
        return self.element.fqn


class Resource(Block):
    MODE = "resource"


class DataSource(Block):
    MODE = "data"
