"""Declares the Terraform blocks of one construct."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from typing import TypeVar, cast

from kube_addons_providers.arguments import Arguments, Condition, DataSource
from kube_addons_providers.builtin import TerraformData
from kube_addons_providers.elements import (
    Element,
    Group,
    LateBlocks,
    LooseBlocks,
    Ordered,
    SmallDataSource,
    SmallResource,
    address,
    addresses_of,
    for_cdktf,
    ordered,
)
from kube_addons_providers.framework import (
    Annotations,
    Construct,
    TerraformElement,
    TerraformLocal,
    TerraformOutput,
    TerraformProvider,
    TerraformResource,
    TerraformStack,
    is_mixed,
)
from kube_addons_providers.values import Value

from .._options.errors import ConfigError
from .._options.mappings import present
from .._options.tokens import is_token
from .._options.write_only import SecretValue
from .cross_stack import with_sensitivity
from .expressions import Expr, choose, fn, literal, variable
from .naming import terraform_name
from .templates import Template, is_fixed, template
from .versions import require

Kind = TypeVar("Kind", bound=Element)

Argument = Value | int | Sequence[Value] | Mapping[str, Value | Mapping[Template, Value]] | None
"""An argument of a prebuilt resource. Text has to be a template first."""

Fields = Mapping[str, Value | bool]

Dependencies = Sequence[Element | Group]

_MIXED = (
    "this app has imported both cdktn and cdktf, which cannot be mixed. For CDK Terrain, import cdktn before "
    "kube_addons, and replace each cdktf_cdktf_provider_* package with its cdktn_provider_*."
)


def reference(element: Element) -> Expr:
    """Returns an expression that refers to a resource or data source, by the name that it has at synth."""
    return Expr((lambda: address(element),))


def bare_reference(element: Element) -> Template:
    """Returns the element's address for an argument that takes no expression, such as ``replace_triggered_by``."""
    return Template(reference(element).parts)


def address_of(element: Element) -> Expr:
    """Returns the element's address as a quoted string, for a message."""
    return Expr(('"', *reference(element).parts, '"'))


def override(element: TerraformElement, path: str, value: object) -> None:
    element.add_override(path, for_cdktf(value))


def removed_block(resource: str) -> dict[str, object]:
    """Has Terraform drop the resource at that address from the state, and not destroy it."""
    return {"from": resource, "lifecycle": {"destroy": False}}


class Blocks:
    """Declares the blocks of one construct. Each is named ``<construct>_<id>``, unless it is given another name."""

    def __init__(self, construct: Construct, name: str | None = None) -> None:
        if is_mixed():
            raise ConfigError(f"{construct.node.path}: {_MIXED}")
        self.construct = construct
        self.node = construct.node
        self.path = self.node.path
        self.stack = TerraformStack.of(construct)
        self.stack_path = self.stack.node.path
        self.inner_path = self.path.removeprefix(f"{self.stack_path}/")
        self.name = name or terraform_name(self.inner_path.split("/"))
        self.elements: dict[str, Element] = {}
        self.forgotten: dict[str, str] = {}
        """This maps the id of each resource that Terraform is told to forget to its type."""
        self._held: dict[str, Expr] = {}
        self._tokens: dict[Expr, str] = {}

    @cached_property
    def _blocks(self) -> LooseBlocks:
        return LooseBlocks(self.construct, self._with_sensitivity)

    def _with_sensitivity(self, value: object) -> object:
        holds_token = is_token(value.to_json() if isinstance(value, Value) else value)
        return with_sensitivity(self.stack, value) if holds_token else value

    def name_of(self, id: str) -> str:
        return f"{self.name}_{id}"

    def resource_name(self, id: str) -> str:
        """A resource is in the state, so a subclass may give it a name that outlasts the construct's."""
        return self.name_of(id)

    def add(
        self,
        kind: type[Kind],
        id: str,
        /,
        *,
        provider: TerraformProvider | None,
        depends_on: Dependencies = (),
        **arguments: Argument,
    ) -> Kind:
        """Make a resource or data source of a prebuilt provider."""
        element = ordered(cast(type, kind))(self.construct, id, provider=provider, **for_cdktf(arguments))
        self._place(element, id, None, depends_on)
        return cast(Kind, element)

    def declare(
        self,
        id: str,
        arguments: Arguments,
        *,
        name: str | None = None,
        provider: TerraformProvider | None = None,
        depends_on: Dependencies = (),
    ) -> SmallResource | SmallDataSource:
        """Makes a resource or data source from the library's own bindings in ``kube_addons_providers``."""
        kind = SmallDataSource if isinstance(arguments, DataSource) else SmallResource
        element = kind(self.construct, id, provider=provider, terraform_resource_type=arguments.TYPE)
        element.arguments = arguments
        self._place(element, id, name, depends_on)
        return element

    def _place(self, element: Element, id: str, name: str | None, depends_on: Dependencies) -> None:
        cast(Ordered, element).ordered_after = list(depends_on)
        is_resource = isinstance(element, TerraformResource)
        element.override_logical_id(name or (self.resource_name(id) if is_resource else self.name_of(id)))
        self.elements[id] = element

    def barrier(self, id: str | None, after: Dependencies) -> Group:
        """Returns one dependency that stands for all of ``after``. It is a local, so it is in no plan and no state."""
        everything = Expr((lambda: ", ".join(addresses_of(after)),))
        local = self.local(id or f"step_{len(self._blocks.locals)}", fn.length([everything]))
        return Group(lambda: [local.code])

    def local(
        self, id: str, value: Value | Sequence[Value] | Mapping[Template, Value | Sequence[Value] | Fields]
    ) -> Expr:
        return self._local(id, value)

    def late_local(self, id: str, value: Callable[[], object]) -> Expr:
        """Declares a local whose value is worked out at synth, when the app is complete."""
        LateBlocks(self.construct, id, lambda: {"locals": {self.name_of(id): value()}})
        return variable("local").attr(self.name_of(id))

    def _local(self, id: str, value: object) -> Expr:
        self._blocks.locals[self.name_of(id)] = value
        return variable("local").attr(self.name_of(id))

    def hold(self, value: object) -> Expr:
        """Puts a template or any token in a local, where CDKTF resolves it correctly, and returns a reference."""
        id = f"value_{len(self._blocks.locals)}"
        if not isinstance(value, Template):
            return self._local(id, value)
        if (source := value.to_json()) not in self._held:
            self._held[source] = self._local(id, value)
        return self._held[source]

    def constant(self, text: str, description: str) -> Expr:
        """Puts long text in a variable's default, and returns a reference to it. It must hold no token and no secret.

        Terraform parses a local as a template, several times in each plan. A variable's default is plain text.
        """
        name = self.name_of(f"constant_{len(self._blocks.variables)}")
        self._blocks.variables[name] = {"description": f"Do not set this. It holds {description}.", "default": text}
        return variable("var").attr(name)

    def expression(self, text: str) -> Expr:
        """Returns an expression for the text, which may hold tokens."""
        return self.hold(template(text)) if is_token(text) else literal(text)

    def through_local(self, text: str | Template) -> Value:
        """Returns the text as an argument, by way of a local if it holds a token.

        A data source then does not wait for a resource that the text names, and a sensitive value of another stack
        stays sensitive.
        """
        return template(text) if is_fixed(template(text)) else self.hold(template(text))

    def token(self, local: Expr) -> str:
        """Returns one of these locals as a token, which the user can pass anywhere, another stack included."""
        if local not in self._tokens:
            id = local.code.removeprefix(f"local.{self.name}_") + "_token"
            self._tokens[local] = TerraformLocal(self.construct, id, local.to_json()).as_string
        return self._tokens[local]

    def output(self, id: str, value: Value, description: str, *, sensitive: bool | None = None) -> TerraformOutput:
        output = TerraformOutput(
            self.construct, f"{id}_output", value=for_cdktf(value), description=description, sensitive=sensitive
        )
        output.override_logical_id(self.name_of(id))
        return output

    def forget(self, resource_type: str, id: str) -> None:
        """Have Terraform let go of a resource that an earlier setting made, and not destroy it."""
        self.forgotten[id] = resource_type
        self.forget_address(f"{resource_type}.{self.resource_name(id)}")

    def forget_address(self, address: str) -> None:
        self._blocks.removed.append(removed_block(address))

    def adopt(
        self, resource: Element, id: Value, provider: TerraformProvider | None, *, for_each: Expr | None = None
    ) -> None:
        """Have Terraform import the resource, and not make it. An empty ``for_each`` imports nothing."""
        block = present(to=bare_reference(resource), id=id, provider=provider and provider.fqn, for_each=for_each)
        self._blocks.imports.append(block)

    def clear(self, *, keep: Collection[str]) -> None:
        """Removes the blocks whose ids are not in ``keep``, as for a disabled add-on.

        The providers stay, since Terraform needs them to destroy the rest. The ``removed`` blocks stay too.
        """
        self._blocks.locals.clear()
        self._blocks.variables.clear()
        self._blocks.imports.clear()
        self._held.clear()
        self.elements = {id: element for id, element in self.elements.items() if id in keep}
        for child in self.node.children:
            if not isinstance(child, TerraformProvider | LooseBlocks) and child.node.id not in keep:
                self.node.try_remove_child(child.node.id)

    def provider(self, kind: Callable[..., TerraformProvider]) -> TerraformProvider:
        """Returns the stack's one instance of a provider with no settings. Its alias keeps it apart from the user's."""
        id = f"kube-addons-{kind.__name__}"
        found = self.stack.node.try_find_child(id)
        return cast(TerraformProvider, found) if found else self.own(kind(self.stack, id, alias="kube_addons"))

    def own(self, provider: TerraformProvider) -> TerraformProvider:
        """Every provider that the library makes passes through here, so that its version is not taken for a pin."""
        require(self.stack, provider)
        return provider

    def warn_if_plain(self, option: str, secret: SecretValue) -> None:
        if isinstance(secret, str) and not is_token(secret):
            self.warn(f"{option} is plain text, so it is in cdk.tf.json. Pass a sensitive TerraformVariable.")

    def warn(self, message: str) -> None:
        Annotations.of(self.construct).add_warning(message)

    def stop_unless(
        self, id: str, conditions: Sequence[Condition], *, also_a_destroy: Sequence[Condition] = ()
    ) -> Element:
        """Declares a resource that stops a plan unless every condition holds.

        Those in ``also_a_destroy`` stop a destroy too. A condition that is unknown in the plan is checked in the apply,
        before any resource that depends on this one.
        """
        check = self.declare(id, TerraformData(lifecycle={"precondition": [*conditions, *also_a_destroy]}))
        # A destroy skips conditions, but still fails on an error in an expression. `tobool` prints what it is given.
        stops = [
            fn.tobool(
                choose(cast(Expr, item["condition"]), "false", self.local(f"{id}_{index}", item["error_message"]))
            )
            for index, item in enumerate(also_a_destroy)
        ]
        # In a plan the check fails first, with a message that is easier to read.
        if stops:
            self.local(f"{id}_of_destroy", [fn.length([reference(check), *stops])])
        return check
