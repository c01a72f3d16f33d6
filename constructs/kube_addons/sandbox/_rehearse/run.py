"""One stack's rehearsal: apply, plan again, destroy."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from .._errors import TerraformError, UsageError
from .._services import Services
from .._state_server import state_in_memory
from .._workspace import Plan
from .pods import refused_pods
from .prerequisites import Prerequisites
from .redirect import Redirector
from .removals import removed_elsewhere, removed_from_cluster
from .report import AddonResult, StackResult
from .stack import Stack, blocks


@dataclass(frozen=True)
class Options:
    variables: Mapping[str, str]
    var_files: Sequence[Path]
    tofu: bool
    progress: Callable[[str], None]


class Rehearsal:
    def __init__(self, sandbox: Services, stack: Stack, options: Options) -> None:
        self._sandbox, self._stack, self._options = sandbox, stack, options
        self._redirector = Redirector(sandbox)
        self._workspace = sandbox.workspace(tofu=options.tofu)
        sandbox.cleanup.enter_context(state_in_memory(self._workspace))
        self._variables: list[str] = []
        self._owners = _owners(stack)
        addons = {addon.name: addon for address, addon in self._owners.items() if not address.startswith("data.")}
        self._result = StackResult(stack.name, [addons[name] for name in sorted(addons)])

    def run(self, earlier: Stack | None) -> StackResult:
        step = None
        try:
            if earlier is not None:
                self._apply(self._plan(earlier, "the old version"), "the old version")
            step = "plan"
            plan = self._plan(self._stack, "the stack")
            step = "apply"
            if earlier is None:
                self._apply(plan, "the stack")
            else:
                self._upgrade(plan)
            self._record(step, failed=())
            self._result.problems += [
                item for cluster in self._redirector.clusters for item in refused_pods(cluster.api)
            ]
            step = "settle"
            self._settle()
            step = "destroy"
            self._say("destroying")
            self._workspace.destroy(*self._variables)
            self._record(step, failed=())
        except TerraformError as error:
            self._fail(step, str(error))
        self._result.notes = [*self._sandbox.mirror.notes]
        return self._result

    def _say(self, message: str) -> None:
        self._options.progress(f"{self._stack.name}: {message}")

    def _plan(self, stack: Stack, label: str) -> Plan:
        configuration = self._redirector.redirect(stack)
        declared = configuration.get("variable", {})
        self._variables = [
            *(f"-var-file={path.absolute()}" for path in self._options.var_files),
            *(f"-var={name}={value}" for name, value in self._options.variables.items() if name in declared),
        ]
        self._workspace.load(configuration, assets=stack.folder / "assets")
        # It would win over the owner of each provider block.
        if all({"owner", "organization"} & item.keys() for item in configuration.get("provider", {}).get("github", [])):
            self._workspace.environment.pop("GITHUB_OWNER", None)
        prerequisites = Prerequisites(self._sandbox, configuration, self._variables, self._options.tofu)
        prerequisites.make_repositories()
        prerequisites.pull_charts(stack.configuration)
        self._say(f"planning {label}")
        plan = self._workspace.plan(*self._variables)
        prerequisites.make_namespaces(plan, self._redirector)
        return plan

    def _apply(self, plan: Plan, label: str) -> None:
        self._say(f"applying {label} ({len(plan.changes)} changes)")
        # A saved plan does not hold the ephemeral ones.
        self._workspace.run("apply", "-input=false", *self._variables, "plan")

    def _upgrade(self, plan: Plan) -> None:
        seen = {cluster: len(cluster.requests()) for cluster in self._redirector.clusters}
        try:
            self._apply(plan, "the upgrade")
        finally:
            removals = [
                item for cluster, count in seen.items() for item in removed_from_cluster(cluster.requests()[count:])
            ]
            self._result.removals = [*removals, *removed_elsewhere(plan)]
            self._result.problems += [
                f"The upgrade would {item.action} {item.object}." for item in self._result.removals if item.protected
            ]

    def _settle(self) -> None:
        for address in self._workspace.run("state list").splitlines():
            if (addon := self._owners.get(address.partition("[")[0])) and not address.startswith("data."):
                addon.resources += 1
        self._say("planning again")
        plan = self._workspace.plan(*self._variables)
        self._record("settle", failed=[change.address for change in plan.changes])
        if not plan.is_empty:
            start = re.search(r"(?m)^(?:\w+ will perform|Changes to Outputs)", plan.text)
            changes = plan.text[start.start() if start else 0 :].partition("\n─")[0].strip()
            self._result.problems.append(f"The plan never settles: a second one still has changes.\n{changes}")

    def _record(self, step: str, failed: Iterable[str], others: str = "ok") -> None:
        for addon in self._result.addons:
            addon.steps[step] = others
        for address in failed:
            if owner := self._owners.get(address.partition("[")[0]):
                owner.steps[step] = "failed"

    def _fail(self, step: str | None, message: str) -> None:
        # Line numbers of the rewritten copy would lead nowhere, and a line of a variable file may hold a secret.
        reason = re.sub(r"(?m)^ +(?:on cdk\.tf\.json line \d+, (?=in )|\d+:.*\n)", "", message)
        self._blame_the_call(reason)
        if step is not None:
            self._record(
                "apply" if step == "plan" else step,
                re.findall(r"(?m)(?:^\s+with |, in (?:resource\.)?)((?:data\.)?\w+\.[-\w]+)", message),
                "not run",
            )
        self._result.problems.append(f"{'The old version' if step is None else f'The {step} step'} failed.\n{reason}")

    def _blame_the_call(self, reason: str) -> None:
        name = self._stack.name
        places = (rf"(?m)^ +on (?:.*/)?{re.escape(path.name)} line \d" for path in self._options.var_files)
        if "Error: Invalid value for input variable" in reason or any(re.search(place, reason) for place in places):
            raise UsageError(f"{name} cannot take the values of --var or --var-file.\n{reason}")
        if missing := re.findall(r'input variable\s+"([^"]+)"\s+is\s+not\s+set', reason):
            raise UsageError(f"{name} needs a value for {', '.join(missing)}; pass --var or --var-file.")


def _owners(stack: Stack) -> dict[str, AddonResult]:
    """The add-on of each resource and data source, by address."""
    paths = {
        block.address: str(block.note.get("metadata", {}).get("path", "")) for block in blocks(stack.configuration)
    }
    addons = {
        (parent := paths[block.address].rpartition("/")[0]): AddonResult(parent.partition("/")[2], block.note["addon"])
        for block in blocks(stack.configuration)
        if "addon" in block.note
    }
    other = AddonResult("(other)", "-")
    # The guards of a cluster, one of which has this note, are nobody's resources.
    guards = {
        paths[block.address].rpartition("/")[0] for block in blocks(stack.configuration) if "connection" in block.note
    }
    parents = {address: path.rpartition("/")[0] for address, path in paths.items()}
    return {address: addons.get(parent, other) for address, parent in parents.items() if parent not in guards}
