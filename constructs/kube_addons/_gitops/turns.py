"""Has the commits of handed-over add-ons take turns, since hosts refuse commits that overlap.

The add-ons may wait for each other in another order than the app declares them, so the turns are given at synth.
"""

from itertools import pairwise

from .._terraform.model import Draft, StackModel
from .._terraform.specs import Barrier, Block, Dependencies, Group, addresses_of


class Turns:
    def __init__(self, model: StackModel) -> None:
        self._model = model
        self._by_repository: dict[str, dict[Block, Group]] = {}

    def add(self, repository: str, commit: Block) -> None:
        turn = self._by_repository.setdefault(repository, {})[commit] = Group()
        commit.after = [*commit.after, turn]

    def finish(self, draft: Draft) -> None:
        barriers = (item for specs in self._model.specs for item in specs.locals.values() if isinstance(item, Barrier))
        after = {item.addresses()[0]: item.after for item in barriers}
        after |= {block.address: block.after for block in self._model.blocks}
        for turns in self._by_repository.values():
            for turn in turns.values():
                turn.members = []
            commits = {commit.address: commit for commit in turns}
            in_order = [commits[address] for address in _needed_first(list(commits), after) if address in commits]
            for earlier, later in pairwise(in_order):
                turns[later].members = [earlier]


def _needed_first(addresses: list[str], after: dict[str, Dependencies]) -> list[str]:
    """Returns the addresses in their order, each preceded by all that it waits for."""
    done, seen, to_do = [], set[str](), [(address, False) for address in reversed(addresses)]
    while to_do:
        address, has_its_needs = to_do.pop()
        if has_its_needs:
            done.append(address)
        elif address not in seen:
            seen.add(address)
            to_do += [(address, True), *((needed, False) for needed in addresses_of(after.get(address, ())))]
    return done
