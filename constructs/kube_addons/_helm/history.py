"""Looks up the revisions that Helm has made since the last good deploy, and decides what a plan does about them."""

from functools import cached_property

from kube_addons_providers.arguments import Condition
from kube_addons_providers.kubernetes_lookups import DataResources

from .._apply.commands import helm, kubectl
from .._apply.lookups import listing
from .._apply.owner import Owner
from .._charts.release import Release
from .._objects.applications import ARGO_CD
from .._objects.hand_over import MANAGED_BY
from .._objects.inventory import REPAIR, inventory_name
from .._terraform.blocks import address_of, reference
from .._terraform.expressions import Expr, For, Operand, choose, fn, literal, string, variable
from .._terraform.memory import NONCE, PLAN_TIME, remembered
from .._terraform.specs import Block
from .._terraform.templates import condition, template
from .cluster import ClusterReleases
from .commands import command_to_keep
from .inventory import Written
from .repair import JUST_NOW, last_repair

WRITTEN = "write_only_revision"
"""The inventory's key for the ``set_wo_revision`` of a release that has write-only values."""


class History:
    def __init__(self, owner: Owner, release: Release, cluster: ClusterReleases) -> None:
        self._owner, self._release, self._cluster = owner, release, cluster
        written = self.written = Written(owner.local("written", cluster.written(release.id)))
        self._last_good = owner.local("last_good", written.number("revision"))
        self.is_unread = written.text(WRITTEN).differs_from(written.text(f"deployed_{WRITTEN}"))
        """Whether a deploy with write-only values is unfinished. Its Secret is not read, as it holds those values."""
        after = choose(self.is_unread, 2**31, self._last_good)
        selector = string(f"owner=helm,name={release.name},status!=superseded,version>", after)
        lookup = DataResources(
            api_version=template("v1"),
            kind=template("Secret"),
            namespace=template(release.namespace),
            label_selector=selector,
        )
        secret = variable("secret")
        labels = secret.attr("metadata.labels")
        found = For(secret, in_=listing(owner, owner, "later_secrets", lookup))
        self._statuses = owner.local("later_revisions", found.to_map(labels.attr("version"), labels.attr("status")))
        self._has_later = owner.local("has_later", fn.length(self._statuses).above(0))
        self._latest = owner.local("latest_revision", _highest(fn.keys(self._statuses)))
        self._repair = last_repair(owner)

        # In a first deploy every lookup may be unknown, and the provider cannot plan an unknown description.
        was_reached = owner.inventory.connection.was_reached
        overtaken = choose(self._has_later, self._latest, written.number("overtaken"))
        self.overtaken = owner.local("overtaken", choose(was_reached, overtaken, 0))
        """The number of the last revision that has failed or that someone else has made, or 0."""
        is_absent = ~self._has_later & self._last_good.equals(0)
        self.is_own_install = owner.local("is_own_install", written.text("own_install").equals("true") | is_absent)
        """Whether there was no such release when this state first tried to install it."""
        self.was_deployed = self._last_good.above(0)
        self.is_foreign = self._has_later & ~self.is_own_install & ~self.was_deployed
        """Whether the release is someone else's. It is also true if the state has it, and has written no inventory."""
        is_unfinished = self._has_later & self.is_own_install & ~self.was_deployed
        self.is_unfinished_install = owner.local("is_unfinished_install", choose(was_reached, is_unfinished, False))

    @property
    def description(self) -> Expr:
        """This text changes after a repair, a failure or someone else's upgrade, and the provider then upgrades."""
        after = choose(self.overtaken.above(0), string(", after revision ", self.overtaken), "")
        return string("Deployed ", self._repair, after)

    def is_own(self, holds: Expr | None = None) -> Condition:
        id = self._release.id
        return condition(
            holds or ~self.is_foreign,
            f"The cluster has a release {id} that this state did not make, and {self._owner.inner_path} would replace ",
            f"its version and values. To take it over, run `kube-addons adopt {id}`, which prints the ",
            "add-on with the version and values that it has now, and take_over=True.",
        )

    def can_come_back(self) -> Condition:
        """Stops a plan that takes a release back from Argo CD with objects that Helm would refuse as not its own."""
        written = self.written
        new = fn.setsubtract(written.keys("objects", "kept"), written.keys("deployed_objects", "deployed_kept"))
        return condition(
            written.text(MANAGED_BY).differs_from(ARGO_CD)
            | fn.length(new).equals(0)
            | literal(self._release.take_over),
            f"Argo CD has made objects of the release {self._release.id} that Helm has never held. To have Helm adopt ",
            f"them, deploy {self._owner.inner_path} once with take_over=True.",
        )

    def is_not_locked(self) -> Condition:
        name, namespace = self._release.name, self._release.namespace
        status = fn.lookup(self._statuses, self._latest, "")
        forget = kubectl(self._owner, f"delete secret sh.helm.release.v1.{name}.v", self._latest, f" -n {namespace}")
        return condition(
            ~fn.startswith(status, "pending-"),
            *(f"Helm has the release {self._release.id} as ", status, ", so an operation is running or was killed. "),
            *(
                "If none is running, run this, and deploy again:\n  ",
                choose(self._good.above(0), self._undo, forget),
            ),
        )

    def leaves_nothing_behind(self, outline: Expr) -> Condition:
        """Stops an upgrade that would leave in place what a failed one has added.

        Helm compares an upgrade with the last good revision, so it does not see all that the failed one did.
        """
        tried, has_failed = self.written.text("outline"), fn.lookup(self._statuses, self._latest, "").equals("failed")
        is_harmless = tried.equals(outline) | tried.equals(self.written.text("deployed_outline"))
        # Helm cannot roll back to an object that still exists, and that the failed revision lacks.
        had, has = self.written.keys("deployed_objects", "deployed_kept"), self.written.keys("objects", "kept")
        finish = helm(self._owner, f"rollback {self._release.name} ", self._latest, f" -n {self._release.namespace}")
        if_it_waited = string(
            "It also dropped an object, so Helm may be unable to undo it. If `helm history` says that it failed while ",
            *("it waited, have Helm accept it, and deploy again:\n  ", finish),
        )
        undo = string("Undo it, and deploy again:\n  ", self._undo)
        return condition(
            ~(has_failed & self.was_deployed) | is_harmless | self._repair.equals(JUST_NOW),
            f"The last upgrade of the release {self._release.id} failed. It added a field or an object, or changed a ",
            "custom resource, and this upgrade would leave that in place. ",
            choose(fn.length(fn.setsubtract(had, has)).above(0), if_it_waited, undo),
            "\nTo leave it in place, apply once with -replace=",
            *(address_of(self._owner.elements[REPAIR]), "."),
        )

    def is_on_its_cluster(self, inventory: Block) -> Condition:
        """Stops a plan if the release exists but its inventory does not, which suggests the wrong cluster."""
        owner, release = self._owner, self._release
        owner.helpers.add("has_inventory")
        # This record is made right after the inventory, so it tells a plan whether the state has ever written one.
        witness = owner.declare("has_inventory", remembered(NONCE), depends_on=[inventory])
        has_had_none = reference(witness).attr("input").equals(NONCE)
        return condition(
            fn.anytrue([has_had_none, self._cluster.has_inventory(release.id), ~self._has_later]),
            f"{owner.cluster.blocks.path} has a release {release.id} without the ConfigMap ",
            f"{inventory_name(release.namespace, release.name)} that this state made for it, so it is probably the ",
            "wrong cluster. Check the kubeconfig, its context, and the backend. If someone has deleted the ConfigMap, ",
            *("apply once with -replace=", address_of(witness), "."),
        )

    def is_not_installed_anew(self, deployed_at: Expr) -> Condition:
        """Stops a plan if someone has installed the release anew. The revisions then start again, so the time tells."""
        is_recorded = fn.contains(["", fn.tostring(deployed_at)], self.written.text("deployed_at"))
        is_of_this_run = fn.timecmp(fn.timeadd("1970-01-01T00:00:00Z", string(deployed_at, "s")), PLAN_TIME).above(-1)
        return condition(
            is_recorded | is_of_this_run,
            f"Someone has installed the release {self._release.id} anew, so it may have other values than the app. To ",
            *("put the app's back, apply once with -replace=", address_of(self._owner.elements[REPAIR]), "."),
        )

    @cached_property
    def _good(self) -> Expr:
        number, status = variable("number"), variable("status")
        deployed = For(number, status, in_=self._statuses, where=status.equals("deployed")).to_list(number)
        return self._owner.local("good", fn.max(self._last_good, _highest(deployed)))

    @cached_property
    def _undo(self) -> Expr:
        """The commands that undo a failed upgrade. With take_over, they keep what that upgrade may have adopted."""
        rollback = helm(self._owner, f"rollback {self._release.name} ", self._good, f" -n {self._release.namespace}")
        if not self._release.take_over:
            return rollback
        key = variable("key")
        added = For(key, in_=fn.setsubtract(self.written.keys("objects"), self.written.keys("deployed_objects")))
        return fn.join("\n  ", fn.concat(added.to_list(command_to_keep(self._owner, key)), [rollback]))


def short_digest(value: Operand) -> Expr:
    return fn.substr(fn.sha256(fn.jsonencode(value)), 0, 10)


def _highest(numbers: Expr) -> Expr:
    number = variable("number")
    padded = For(number, in_=fn.concat(["0"], numbers)).to_list(fn.format("%09d", number))
    return fn.tonumber(fn.reverse(fn.sort(padded)).at(0))
