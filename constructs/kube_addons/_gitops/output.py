"""Where Terraform commits nothing, the files are an output."""

from collections.abc import Mapping

from kube_addons_providers.arguments import Condition

from .._apply.owner import Owner
from .._terraform.expressions import Expr, fn
from .._terraform.templates import condition, template


def nothing_sensitive(contents: Mapping[str, Expr], instead: str) -> list[Condition]:
    advice = f"would commit a sensitive value to Git. {instead}"
    return [condition(~fn.issensitive(content), f"{file} {advice}") for file, content in contents.items()]


def output_files(owner: Owner, by_path: Mapping[str, Expr], instead_of_secret: str) -> None:
    value = owner.local("files", {template(path): content for path, content in by_path.items()})
    conditions = nothing_sensitive(by_path, instead_of_secret)
    owner.output("files", value, "Commit these files to the repository.", sensitive=True, only_if=conditions)
