"""Stops a plan that declares an object which another Terraform state holds. Either state could delete it.

Each state lists its objects in a ConfigMap of its own, so that one lookup finds them all. A lookup for each object
would be limited to five a second, and would copy other people's Secrets into the state.
"""

from dataclasses import replace

from kube_addons_providers.arguments import Condition
from kube_addons_providers.kubernetes_lookups import DataResources

from .._objects.inventory import ATTEMPT, RUNNING
from .._objects.removal import REMOVAL_ANNOTATION
from .._terraform.blocks import reference
from .._terraform.expressions import Expr, For, fn, literal, matches, string, variable
from .._terraform.memory import NONCE, remembered
from .._terraform.model import Draft
from .._terraform.specs import Dependencies, Group, InCommon, addresses_of
from .._terraform.templates import condition, template
from .commands import kubectl
from .deletion import is_exclusive
from .inventory_maps import inventory_map, inventory_namespace
from .lookups import can_look_up, listing
from .owner import Owner

_LABEL = "kube-addons/state-inventory"
_ITEM = variable("item")


def guard_against_other_states(owner: Owner) -> None:
    """Adds the add-on to its cluster's check. Call it before the add-on declares anything."""
    if can_look_up(owner, "whether another Terraform state holds these objects"):
        owner.inventory.parts.of(OtherStates, owner).add(owner)


class OtherStates:
    def __init__(self, owner: Owner) -> None:
        self._inventory, self._owners = owner.inventory, list[Owner]()
        self.data: dict[str, Expr] = {}
        """Other modules add further keys for the ConfigMap here."""
        self.has_engine = False
        """Whether the app has an enabled Flux or ArgoCd that add-ons can be handed to."""
        self.checks = Group()
        """Other modules add checks here that must pass before the ConfigMap is written."""
        self.common_start = InCommon()
        """What every add-on waits for, such as the resource that gives Terraform its rights on the cluster."""
        blocks, ownership = owner.inventory.blocks, owner.inventory.ownership
        lookup = self._lookup = DataResources(
            api_version=template("v1"),
            kind=template("ConfigMap"),
            namespace=template(inventory_namespace(owner)),
            label_selector=template(_LABEL),
        )
        every = listing(blocks, owner, "state_inventories", lookup, after=[self.common_start])
        self._name = string("kube-addons.state-", ownership.state_id)
        self._others = For(_ITEM, in_=every, where=_ITEM.attr("metadata.name").differs_from(self._name))
        self._own = For(_ITEM, in_=every, where=_ITEM.attr("metadata.name").equals(self._name))
        has_others = fn.length(self._others.to_list(0)).above(0)
        is_missing = ~fn.contains(For(_ITEM, in_=every).to_list(_ITEM.attr("metadata.name")), self._name)

        # This record is new in the plan that writes the ConfigMap, and in the one that deletes it.
        is_enabled = blocks.planned("has_addons")
        self._turn = blocks.declare("inventory_turn", remembered(NONCE, until_changed=[is_enabled]))
        is_turning = reference(self._turn).attr("input").equals(NONCE)
        was_written = is_turning.differs_from(is_enabled) & ~ownership.is_new
        ownership.add_evidence(is_unknown_cluster=was_written & is_missing, has_other_states=has_others)

    def add(self, owner: Owner) -> None:
        self._owners.append(owner)
        if owner.enabled and ATTEMPT not in self._inventory.blocks.elements:
            self._declare(owner)

    def own_data(self, owner: Owner) -> Expr:
        """Returns the data of this state's ConfigMap, as the last deploy wrote it.

        This lookup waits for nothing, so its result is known in any plan that reaches the cluster.
        """
        blocks = self._inventory.blocks
        if "own_inventory" not in blocks.elements:
            lookup = replace(self._lookup, field_selector=string("metadata.name=", self._name))
            listing(blocks, owner, "own_inventory", lookup)
        return fn.try_(blocks.planned("own_inventory").at(0).attr("data"), {})

    def write_running(self, owner: Owner, data: Expr, after: Dependencies) -> None:
        """Declares a second part of the ConfigMap, for what a deploy has applied in full."""
        arguments = inventory_map(owner, self._name, data, label=_LABEL, part=RUNNING)
        self._inventory.blocks.declare(
            RUNNING,
            replace(arguments, sensitive_fields=[template("data")]),
            provider=self._inventory.cluster.provider("kubectl"),
            depends_on=[*self._inventory.first_steps, *after],
        )

    def _declare(self, owner: Owner) -> None:
        inventory, blocks = self._inventory, self._inventory.blocks
        keys = blocks.planned("exclusive_objects")
        # The ConfigMap keeps the first construct path of the cluster, so that a rename plans no change.
        path = blocks.declare("first_path", remembered(template(inventory.cluster.blocks.path)))
        self.data |= {"cluster": reference(path).attr("input"), "objects": fn.join("\n", keys)}
        arguments = inventory_map(owner, self._name, blocks.planned("inventory"), label=_LABEL, part=ATTEMPT)
        written = blocks.declare(
            ATTEMPT,
            replace(arguments, apply_only=False, sensitive_fields=[template("data")]),
            provider=inventory.cluster.provider("kubectl"),
            depends_on=[inventory.connection.gate, self.checks],
        )
        blocks.guard(written, [self._engine_stays()], also_a_destroy=[self._none_shared(owner, keys)])
        if inventory.cluster.settings is None:
            # The guards and this provider both leave the stack with the last add-on. Terraform then refuses to plan for
            # lack of the provider, and so cannot delete anything unguarded.
            written.provider = inventory.retrying_provider
        inventory.first_steps.append(written)
        self._turn.after = [written]

    def finish(self, draft: Draft) -> None:
        blocks, objects = self._inventory.blocks, self._inventory.objects
        blocks.data("has_engine", self.has_engine)
        blocks.data("has_addons", any(item.enabled for item in self._owners))
        blocks.data(
            "exclusive_objects", sorted(key for key, item in objects.items() if is_exclusive(key, item.written))
        )
        blocks.local("inventory", literal(self.data))
        # An add-on that waits for another one starts no sooner than that one does.
        ends = set(addresses_of([item.end for item in self._owners]))
        starts = (item.depends_on for item in self._owners)
        self.common_start.lists = [start for start in starts if ends.isdisjoint(addresses_of(start))]

    def _engine_stays(self) -> Condition:
        """Only the engine's add-on can free the fields that the engine holds, so that Terraform can drop them later."""
        # A row starts with the name of the engine's object, or with a tab if Terraform has applied it.
        rows = self._own.to_list([fn.try_(_ITEM.attr("data").at(name), "") for name in ("handed_over", RUNNING)])
        return condition(
            self._inventory.blocks.planned("has_engine") | ~matches("(?m)^addon-", fn.join("\n", fn.flatten(rows))),
            f"The GitOps engine of {self._inventory.cluster.blocks.path} still has add-ons, and this plan would ",
            "remove it. First deploy with the engine as it was and without managed_by, and then remove it.",
        )

    def _none_shared(self, owner: Owner, keys: Expr) -> Condition:
        shared = fn.sort(fn.setintersection(keys, fn.split("\n", _ITEM.attr("data.objects"))))
        found = self._others.to_list(
            {"keys": shared, "holder": _ITEM.attr("data.cluster"), "name": _ITEM.attr("metadata.name")}
        )
        named = _ITEM.attr("keys")
        finding = string(
            *(
                "Another Terraform state, that of ",
                _ITEM.attr("holder"),
                ", holds ",
                fn.length(named),
                " of its objects, ",
            ),
            *("such as ", named.at(0), ". If that state is lost or no longer used, run this, and deploy again:\n  "),
            kubectl(owner, f"delete configmap -n {inventory_namespace(owner)} ", _ITEM.attr("name")),
        )
        findings = For(_ITEM, in_=found, where=fn.length(named).above(0)).to_list(finding)
        listed = self._inventory.blocks.local("held_by_other_states", findings)
        return condition(
            fn.length(listed).equals(0),
            f"This stack would take over objects on {self._inventory.cluster.blocks.path}. Check that it is the right ",
            *("cluster and the right backend. ", fn.join("\n", listed)),
            f"\nTo hand an object over, or to share it, annotate it {REMOVAL_ANNOTATION}: retain in the stack that ",
            "must not delete it, and deploy that first.",
        )
