"""The ``moved_from`` of an add-on: the names that it had in an earlier release's state."""

from collections.abc import Sequence
from typing import Annotated

from .._apply.owner import Owner
from .._options import checks

MovedFrom = Annotated[str | Sequence[str], checks.later]


def former_paths(owner: Owner, moved_from: MovedFrom) -> list[str]:
    """Returns each construct path that ``moved_from`` may mean."""
    names = [moved_from] if isinstance(moved_from, str) else moved_from
    checks.sequence("moved_from", names)
    paths: set[str] = set()
    for name in names:
        checks.known("moved_from", name, "Terraform's addresses are made from it")
        checks.matches("moved_from", name, r"[^/]+(?:/[^/]+)*", "a construct's id, or its path such as 'platform/flux'")
        # A name may be a path from the stack, with or without the stack's own id, or one from the same scope.
        scope = owner.inner_path.rpartition("/")[0]
        paths |= {name, name.removeprefix(f"{owner.stack_path}/"), f"{scope}/{name}".lstrip("/")}
    return sorted(paths)
