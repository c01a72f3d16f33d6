"""The place in a stack where one construct puts its Terraform blocks."""

import os
from collections.abc import Callable
from functools import cached_property
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

from kube_addons_providers._base import Block, Blocks, unregistered
from kube_addons_providers.framework import (
    Annotations,
    Construct,
    TerraformDataSource,
    TerraformElement,
    TerraformLocal,
    TerraformOutput,
    TerraformProvider,
    TerraformResource,
    TerraformStack,
)

from .._options import checks
from .._options.tokens import is_token
from .naming import terraform_name
from .templates import interpolate, quote, template

MIRROR_VARIABLE = "KUBE_ADDONS_MIRROR"
MIRROR_CONTEXT = "kube-addons:mirror"

Element = TypeVar("Element", bound=TerraformResource | TerraformDataSource)
Small = TypeVar("Small", bound=Block)
Shared = TypeVar("Shared")
Arguments = ParamSpec("Arguments")

_TYPES: dict[object, str] = {}


def shared(owner: Construct, name: str, create: Callable[[], Shared]) -> Shared:
    """One value per name for a construct, which lives as long as that does."""
    values: dict[str, Shared] = vars(owner).setdefault("_kube_addons_shared", {})
    if name not in values:
        values[name] = create()
    return values[name]


class Site:
    def __init__(self, construct: Construct) -> None:
        self.construct = construct
        self._node = construct.node
        self.path = self._node.path
        self.stack = TerraformStack.of(construct)
        self.stack_path = shared(self.stack, "path", lambda: self.stack.node.path)
        self.name = terraform_name(self.path.removeprefix(f"{self.stack_path}/").split("/"))
        self.elements: dict[str, TerraformElement | Block] = {}
        self._held: dict[str, str] = {}

    @cached_property
    def blocks(self) -> Blocks:
        return Blocks(self.construct, self.path, self.name)

    @property
    def app(self) -> Construct:
        return shared(self.stack, "app", lambda: cast(Construct, self._node.root))

    def add(
        self,
        kind: Callable[Concatenate[Construct, str, Arguments], Element],
        id: str,
        /,
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Element:
        """Make a prebuilt resource or data source whose Terraform name is ``<construct>_<id>``."""
        blocks, depends_on = self.blocks, cast(Any, kwargs.get("depends_on")) or ()
        kwargs["depends_on"] = unregistered(depends_on)
        element = kind(self.construct, id, *args, **kwargs)
        element.override_logical_id(self.name_of(id))
        if kind not in _TYPES:
            _TYPES[kind] = element.terraform_resource_type
        blocks.register(
            element, "data" if isinstance(element, TerraformDataSource) else "resource", _TYPES[kind], id, depends_on
        )
        self.elements[id] = element
        return element

    def declare(
        self,
        kind: Callable[Concatenate[Blocks, str, Arguments], Small],
        id: str,
        /,
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Small:
        """The same for one of the small bindings."""
        element = kind(self.blocks, id, *args, **kwargs)
        self.elements[id] = element
        return element

    def name_of(self, id: str) -> str:
        return f"{self.name}_{id}"

    def local(self, id: str, value: object) -> str:
        self.blocks.locals[self.name_of(id)] = value
        return f"local.{self.name_of(id)}"

    def hold(self, value: object) -> str:
        """A reference to a Terraform JSON value. CDKTF resolves any token correctly in a local."""
        if isinstance(value, str) and value in self._held:
            return self._held[value]
        reference = self.local(f"value_{len(self.blocks.locals)}", value)
        if isinstance(value, str):
            self._held[value] = reference
        return reference

    def expression(self, text: str) -> str:
        """Text, with or without tokens, as an operand of a Terraform expression."""
        return self.hold(template(text)) if is_token(text) else quote(text)

    def undeferred(self, text: str) -> str:
        """The template of a data source's argument. Naming a resource directly would make it wait for that."""
        return interpolate(self.expression(text)) if is_token(text) else template(text)

    def token(self, reference: str) -> str:
        """A token that the user can pass anywhere, another stack included."""
        id = reference.removeprefix(f"local.{self.name}_") + "_token"
        return shared(self.construct, id, lambda: TerraformLocal(self.construct, id, interpolate(reference)).as_string)

    def output(self, id: str, value: object, description: str, *, sensitive: bool | None = None) -> TerraformOutput:
        output = TerraformOutput(
            self.construct, f"{id}_output", value=value, description=description, sensitive=sensitive
        )
        output.override_logical_id(self.name_of(id))
        return output

    def forget(self, resource_type: str, id: str) -> None:
        """Have Terraform let go of a resource that an earlier setting made, and not destroy it."""
        self.blocks.removed.append({"from": f"{resource_type}.{self.name_of(id)}", "lifecycle": {"destroy": False}})

    def provider(self, kind: Callable[..., TerraformProvider]) -> TerraformProvider:
        """The stack's one instance of a provider that takes no settings, aliased to leave the user's alone."""
        id = f"kube-addons-{kind.__name__}"
        return shared(self.stack, id, lambda: kind(self.stack, id, alias="kube_addons"))

    @cached_property
    def _mirror_context(self) -> Any:
        return self._node.try_get_context(MIRROR_CONTEXT)

    def mirrored(self, url: str) -> str:
        """The template of a URL, as ``<mirror>/host/path`` if it is HTTPS and a mirror is set."""
        mirror = os.environ.get(MIRROR_VARIABLE) or self._mirror_context
        if not mirror:
            return template(url)
        checks.url(f"the mirror ({MIRROR_VARIABLE} or context {MIRROR_CONTEXT})", mirror, "https", "http")
        prefix = mirror.rstrip("/") + "/"
        if url.startswith("https://"):
            return template(prefix + url.removeprefix("https://"))
        if is_token(url):
            return interpolate(f'replace({self.expression(url)}, "/^https:../", {self.expression(prefix)})')
        return template(url)

    def warn_if_plain(self, option: str, secret: str) -> None:
        if not is_token(secret):
            self.warn(f"{option} is plain text, so it is in cdk.tf.json. Pass a sensitive TerraformVariable.")

    def warn(self, message: str) -> None:
        Annotations.of(self.construct).add_warning(message)

    def version(self, version: str, prefix: str = "v") -> str:
        """The version with exactly that prefix, whether or not it was typed with a ``v``."""
        checks.matches("version", version, r"v?\d+\.\d+\.\d+(?:-[-\w.]+)?", f"a full version such as '{prefix}1.2.3'")
        if not is_token(version):
            return prefix + version.removeprefix("v")
        return self.token(self.local("version", prefix + interpolate(f'trimprefix({self.expression(version)}, "v")')))
