"""Cases that share each run of Terraform, which spends most of a small run on starting its providers."""

import os
from dataclasses import dataclass

from .apps import together
from .edits import failure


@dataclass(frozen=True)
class PlanStops:
    """Yield this for an app whose plan must fail. The case gets the message."""

    app: object


@dataclass(frozen=True)
class ApplyFails:
    """Yield this for an app whose apply must fail. The case gets the message."""

    app: object


class Destroy:
    """Yield one to wait for the destroy, which comes after the last deploy. The case gets what it printed."""


def variants(*values):
    """Makes a case of the method for each value, which it gets after the rig."""

    def mark(method):
        method.variants = [(value,) for value in values]
        return method

    return mark


class SideBySide:
    """Each ``case_`` method of a subclass is a generator that yields apps, and goes on once its app is deployed.

    The apps of all cases make one stack, so each case needs ids and names of its own. Its messages may also hold
    the errors of other cases, so look for one of those names in them. The plan after each deploy must be empty. A case
    that has ended stays deployed, and slows the later steps, so put cases of about the same length together.

    CASE=<part of a name> runs only the cases that have it.
    """

    def test_cases(self, rig):
        wanted = os.environ.get("CASE", "")
        methods = [getattr(self, name) for name in vars(type(self)) if name.startswith("case_") and wanted in name]
        cases = [method(rig, *values) for method in methods for values in getattr(method, "variants", [()])]
        assert cases, "There is no case to run."
        steps, deployed = {case: next(case) for case in cases}, {}
        while steps:
            ready, answer = _take_step(rig, steps, deployed)
            for case in ready:
                try:
                    steps[case] = case.send(answer)
                except StopIteration:
                    del steps[case]


def _take_step(rig, steps, deployed):
    """Gives the cases whose step is done, and what Terraform said. Failures go first, so all cases join a deploy."""
    for kind, command in ((PlanStops, "plan"), (ApplyFails, "apply")):
        if failing := {case: step.app for case, step in steps.items() if isinstance(step, kind)}:
            return list(failing), failure(getattr(rig.load(together(*(deployed | failing).values())), command))
    if deploying := {case: step for case, step in steps.items() if not isinstance(step, Destroy)}:
        deployed |= deploying
        return list(deploying), rig.deploy(together(*deployed.values()))
    return list(steps), rig.workspace.destroy()
