"""Expressions and arguments of a release that are worked out when the app is whole."""

from collections.abc import Callable
from dataclasses import dataclass

from .._terraform.expressions import Expr
from .._terraform.model import Draft


@dataclass(frozen=True)
class _Code:
    code: Callable[[], str]

    @property
    def address(self) -> str:
        return self.code()


def late(code: Callable[[], str]) -> Expr:
    return Expr((_Code(code),))


class LastSteps(list[Callable[[], object]]):
    def finish(self, draft: Draft) -> None:
        for step in self:
            step()
