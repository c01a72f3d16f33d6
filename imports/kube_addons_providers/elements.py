"""The CDKTF constructs behind the bindings.

Each names the others only at synth. CDKTF's own references fix a name at once, and ``override_logical_id``
would then fail on every resource of an add-on.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NoReturn

from .arguments import Arguments
from .framework import (
    Construct,
    IStringProducer,
    Lazy,
    TerraformDataSource,
    TerraformElement,
    TerraformResource,
    implements,
)
from .values import Value, to_json

Element = TerraformResource | TerraformDataSource


@cache
def address(element: Element) -> str:
    """Call it at synth and no sooner: CDKTF keeps the first name that it gives."""
    mode = "data." if isinstance(element, TerraformDataSource) else ""
    if isinstance(element, _Small) and element.logical_id:
        return f"{mode}{element.arguments.TYPE}.{element.logical_id}"
    return f"{mode}{element.terraform_resource_type}.{element.friendly_unique_id}"


def override_of(element: Element, argument: str) -> Any:
    """What the user has set with ``add_override``, or None."""
    if isinstance(element, _Small) and argument not in element.overridden:
        return None
    return element._raw_overrides.get(argument)  # noqa: SLF001  (CDKTF has no public way to read one.)


def arguments_of(resource: TerraformResource) -> Mapping[str, Any]:
    """As they are at synth, with all that the user has set or overridden."""
    (arguments,) = resource.to_terraform()["resource"][resource.terraform_resource_type].values()
    return dict(arguments)


@implements(IStringProducer)
class _AtSynth:
    def __init__(self, value: Value) -> None:
        self._value = value

    def produce(self, context: object) -> str:
        return self._value.to_json()


def for_cdktf(data: object) -> Any:
    """``data`` as an argument or override of a CDKTF construct. A Value that names a resource becomes a token."""
    return to_json(
        data, lambda value: Lazy.string_value(_AtSynth(value)) if value.names_a_resource else value.to_json()
    )


@dataclass(frozen=True)
class Group:
    """Several dependencies, whose addresses are known only at synth."""

    addresses: Callable[[], Sequence[str]]


def addresses_of(dependencies: Sequence[Element | Group]) -> list[str]:
    groups = (item.addresses() if isinstance(item, Group) else [address(item)] for item in dependencies)
    return list(dict.fromkeys(name for group in groups for name in group))


class Ordered:
    """Keeps the library's order of resources apart from ``depends_on``, which a user or an aspect may replace."""

    ordered_after: Sequence[Element | Group] = ()

    @property
    def terraform_meta_arguments(self) -> Mapping[str, Any]:
        # The copy lacks the meta-arguments that are not set, each of which would erase ours of the same name.
        given = dict(super().terraform_meta_arguments)  # type: ignore[misc]
        if own := addresses_of(self.ordered_after):
            given["dependsOn"] = [*own, *given.get("dependsOn", ())]
        return given


@cache
def ordered(prebuilt: type) -> Any:
    """The subclass of a prebuilt resource or data source that is also Ordered."""
    return type(prebuilt)(prebuilt.__name__, (Ordered, prebuilt), {})


class _JsonOnly:
    def to_hcl_terraform(self) -> NoReturn:
        # CDKTF's HCL writer drops `removed` blocks, which keep things from being deleted, and breaks escaped text.
        raise NotImplementedError("kube_addons writes Terraform JSON only. Synthesize without --hcl.")


class _Small(_JsonOnly, Ordered):
    """It keeps a copy of what the library asks for often, since each question to CDKTF is a call to Node."""

    arguments: Arguments
    logical_id: str | None = None
    overridden: frozenset[str] = frozenset()
    """The arguments that an override has reached."""
    note: Mapping[str, object] | None = None
    """Goes into the block's comment, which Terraform ignores."""
    late_arguments: Callable[[], Mapping[str, Any]] = dict
    """Gives further arguments at synth."""
    fixed_arguments: Sequence[str] = ()
    """Those on which an override has no effect."""

    def add_override(self, path: str, value: Any) -> None:
        if path not in self.fixed_arguments:
            self.overridden |= {path.partition(".")[0]}
            super().add_override(path, value)  # type: ignore[misc]

    def override_logical_id(self, new_logical_id: str) -> None:
        self.logical_id = new_logical_id
        super().override_logical_id(new_logical_id)  # type: ignore[misc]

    def reset_override_logical_id(self) -> None:
        self.logical_id = None
        super().reset_override_logical_id()  # type: ignore[misc]

    def _synthesize_attributes(self) -> Mapping[str, Any]:
        note = {"//": to_json(self.note)} if self.note else {}
        return {**self.late_arguments(), **self.arguments.to_json(), **note}


class SmallResource(_Small, TerraformResource):
    pass


class SmallDataSource(_Small, TerraformDataSource):
    pass


class LooseBlocks(_JsonOnly, TerraformElement):
    """A construct's locals and variables, and the blocks that CDKTF has no class for."""

    def __init__(self, scope: Construct, finish_local: Callable[[object], object]) -> None:
        super().__init__(scope, "blocks")
        self._finish_local = finish_local
        self.locals: dict[str, object] = {}
        self.variables: dict[str, object] = {}
        self.removed: list[Mapping[str, object]] = []
        self.imports: list[Mapping[str, object]] = []

    def to_terraform(self) -> Any:
        values = {name: self._finish_local(value) for name, value in self.locals.items()}
        blocks = {
            "locals": values,
            "variable": self.variables,
            "removed": self.removed,
            "import": self.imports,
        }
        return {name: to_json(content) for name, content in blocks.items() if content}


class LateBlocks(_JsonOnly, TerraformElement):
    """Blocks that can only be written at synth, when the whole stack is known."""

    def __init__(self, scope: Construct, id: str, write: Callable[[], Mapping[str, object]]) -> None:
        super().__init__(scope, id)
        self._write = write

    def to_terraform(self) -> Any:
        return {name: content for name, content in self._write().items() if content}
