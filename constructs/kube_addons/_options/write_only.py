"""A secret that Terraform sends to the cluster and does not keep."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, NoReturn, cast

from . import checks
from .errors import ConfigError
from .tokens import is_token

if TYPE_CHECKING:
    from kube_addons_providers.framework import Construct


@dataclass(frozen=True, repr=False)
class WriteOnly:
    """A secret that goes to the cluster, and is in no state, saved plan, ``cdk.tf.json`` or output.

    Example::

        password = WriteOnly.variable(stack, "grafana_password")
        KubePrometheusStack(stack, "monitoring", cluster=cluster, storage="50Gi", grafana_password=password)

    It can be a value of a Secret or of a chart, or any credential that an add-on gives to the cluster. It needs
    Terraform or OpenTofu 1.11 or later.

    Args:
        value: A Terraform value. A saved plan holds every variable that is not ephemeral, so prefer ``variable``.
        revision: Terraform cannot see that the value has changed. Raise this to write it again.
    """

    value: str
    revision: int = 1

    @staticmethod
    def variable(scope: "Construct", name: str, *, revision: int = 1) -> "WriteOnly":
        """Declares the ephemeral variable ``name``, which ``TF_VAR_<name>`` sets, unless the stack has it already."""
        from kube_addons_providers.framework import TerraformStack, TerraformVariable

        checks.matches("the variable's name", name, r"[A-Za-z_][-\w]*", "letters, digits, '_' and '-'")
        stack, id = TerraformStack.of(scope), f"write-only-{name}"
        if (declared := stack.node.try_find_child(id)) is None:
            declared = TerraformVariable(stack, id, type="string", sensitive=True)
            declared.override_logical_id(name)
            declared.add_override("ephemeral", True)
            # A CI system gives an empty value for a secret that it does not have.
            message = f"{name} is empty, and would be written to the cluster as that. Set TF_VAR_{name}."
            declared.add_validation(condition=f'${{trimspace(var.{name}) != ""}}', error_message=message)
        return WriteOnly(cast(TerraformVariable, declared).string_value, revision)

    def __repr__(self) -> str:
        return f"WriteOnly(..., revision={self.revision!r})"

    def __str__(self) -> NoReturn:
        raise ConfigError(
            "a WriteOnly is not text; put the text around its value, as in WriteOnly(f'Bearer {secret.value}')."
        )


def check_secret(option: str, value: object) -> None:
    if not isinstance(value, WriteOnly):
        checks.secret(option, value)
        return
    if not (isinstance(value.value, str) and is_token(value.value)):
        raise ConfigError(f"{option} is a WriteOnly of plain text, so it would be in cdk.tf.json; pass a variable.")
    checks.integer(f"the revision of {option}", value.revision, 1)


SecretValue = Annotated[str | WriteOnly, check_secret]
