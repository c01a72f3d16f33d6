"""Waits for CRDs and workloads, each in a stub.

If the wait of the resource that applies an object failed, a new resource would be tainted, and the next apply would
delete the object. An updated one would be saved as done. A stub that failed is made again, which only waits again.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from kube_addons_providers.elements import Element, override_of
from kube_addons_providers.values import Value

from .._options.tokens import STRING_TOKEN
from .._terraform.expressions import EACH_KEY, Expr, Operand, choose, fn, literal, matches, string, variable
from .._terraform.site import Dependencies, bare_reference
from .._terraform.templates import Template, template
from .addon_site import AddonSite
from .deletion import is_retained
from .rollout import PAST_DEADLINE, ROLLED_OUT
from .stubs import declare_stub, in_stage, stub, those

# An index into a map leaves the provider's query at the root of the object.
_WHOLE_OBJECT = "[0]"
_ANYTHING = {"field": [{"key": "kind", "value": ".", "value_type": "regex"}]}
_ESTABLISHED = {"condition": [{"type": "Established", "status": "True"}]}


def own_crd_wait(site: AddonSite, fact: Expr) -> Mapping[str, object]:
    """A CRD that is retained waits by itself: it is safe when tainted, and reading it twice would be slow."""
    once_if_retained = choose(is_retained(site, "crds", fact), ["once"], [])
    return {"wait_for": {"for_each": once_if_retained, "content": _ESTABLISHED}}


def await_crds(site: AddonSite, id: str, facts: Expr, after: Dependencies) -> list[Element]:
    crds = those(in_stage(facts, "crds"), lambda fact: ~is_retained(site, "crds", fact))
    return [declare_stub(site, f"{id}_established", replace(stub(crds), wait_for=_ESTABLISHED), after)]


def await_rollouts(
    site: AddonSite, id: str, facts: Expr, after: Sequence[Element], changes: Sequence[Value]
) -> list[Element]:
    """The provider's wait cannot fail before its timeout. So a first one also ends at a Deployment's progress
    deadline, and a short second one fails if that was why it ended.

    ``after`` starts with the resource that applies the workloads, whose ``timeouts.create`` the user may override.
    ``changes`` are the references whose change starts the wait anew.
    """
    kinds = "|".join(ROLLED_OUT)
    ended = {**ROLLED_OUT, "Deployment": [f"{pattern}|{PAST_DEADLINE}" for pattern in ROLLED_OUT["Deployment"]]}
    by_kind = {template(kind): list(map(template, patterns)) for kind, patterns in ended.items()}
    workloads = stub(those(facts, lambda fact: matches(f"^apps/(?:{kinds})/", fact.attr("id"))))
    # Of a refused watch the provider says only "unknown". This wait ends at once, so its name gives the cause.
    may_watch = declare_stub(site, f"{id}_need_the_right_to_watch", replace(workloads, wait_for=_ANYTHING), after)
    first = replace(
        workloads,
        wait_for=all_match(site.local("rollout_ended", by_kind).at(fn.split("/", EACH_KEY).at(1))),
        timeouts={"create": Template((lambda: (override_of(after[0], "timeouts") or {}).get("create", "20m"),))},
        lifecycle={"replace_triggered_by": list(changes)},
    )
    rollout = declare_stub(site, f"{id}_rollout", first, [may_watch])
    second = replace(
        stub(those(facts, lambda fact: fn.startswith(fact.attr("id"), "apps/Deployment/"))),
        wait_for=all_match(list(map(template, ROLLED_OUT["Deployment"]))),
        timeouts={"create": template("30s")},
        lifecycle={"replace_triggered_by": [template(bare_reference(rollout), "[each.key]")]},
    )
    return [may_watch, rollout, declare_stub(site, f"{id}_within_progress_deadline", second, [rollout])]


def await_deployment(site: AddonSite, id: str, deployment: Element, name: str, namespace: str) -> None:
    """The same for a resource of the kubernetes provider."""
    key = f"apps/Deployment/{STRING_TOKEN.sub('*', f'{namespace}/{name}')}"
    fact: dict[str, Operand] = {
        "id": key,
        "api_version": "apps/v1",
        "name": site.expression(name),
        "namespace": site.expression(namespace),
    }
    await_rollouts(
        site, id, literal({string(key).code: fact}), [deployment], [template(bare_reference(deployment), ".spec")]
    )


def all_match(patterns: Value | Sequence[Value]) -> dict[str, object]:
    content = {"key": _WHOLE_OBJECT, "value": variable("field.value"), "value_type": "regex"}
    return {"dynamic": {"field": {"for_each": patterns, "content": content}}}
