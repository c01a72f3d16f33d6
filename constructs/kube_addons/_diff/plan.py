"""Reads what ``terraform show -json`` prints of a plan. It has none of the stack's comments."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from .._stacks.errors import WrongCall
from .._terraform.naming import terraform_name

_GUARDS = "kube-addons-"
# An interrupted deploy, or a chain of moves, can leave an add-on's first helpers under a name that has no `ready`.
_NAMES_AN_ADDON = re.compile(
    r'terraform_data\.(.+)_(?:ready|(?:apply|extra|install)_check|[a-z]+_records\["[-.\w]+/[A-Z].*"\])'
)
_OBJECT_KEY = re.compile(r"[-.\w]+/[A-Z]\w*/")


@dataclass(frozen=True, repr=False)
class Change:
    """Of one instance of a resource."""

    given: Mapping[str, Any]
    addon: str | None
    """Its path."""
    id: str
    """Its name within the add-on."""

    @property
    def type(self) -> str:
        return str(self.given["type"])

    @property
    def address(self) -> str:
        return str(self.given["address"])

    @property
    def actions(self) -> list[str]:
        return list(self.given["change"]["actions"])

    @property
    def before(self) -> Mapping[str, Any]:
        return self.given["change"].get("before") or {}

    @property
    def after(self) -> Mapping[str, Any]:
        return self.given["change"].get("after") or {}

    @property
    def leaves(self) -> bool:
        """Whether the state will no longer have it."""
        return self.actions in (["delete"], ["forget"])

    @property
    def is_imported(self) -> bool:
        return "importing" in self.given["change"]

    @property
    def is_no_op(self) -> bool:
        return self.actions == ["no-op"] and not self.is_imported and "previous_address" not in self.given

    def marks(self, kind: str, attribute: str) -> Any:
        """``kind`` is ``before_sensitive``, ``after_sensitive`` or ``after_unknown``."""
        marks = self.given["change"].get(kind)
        return marks.get(attribute) if isinstance(marks, Mapping) else marks

    def is_unknown(self, attribute: str) -> bool:
        return is_marked(self.marks("after_unknown", attribute))

    def is_sensitive(self, attribute: str) -> bool:
        return any(is_marked(self.marks(side, attribute)) for side in ("before_sensitive", "after_sensitive"))


def is_marked(marks: Any) -> bool:
    """Whether any part is."""
    if isinstance(marks, Mapping | list):
        return any(map(is_marked, marks.values() if isinstance(marks, Mapping) else marks))
    return bool(marks)


class Plan:
    def __init__(self, content: Any) -> None:
        if not isinstance(content, dict) or "planned_values" not in content:
            raise WrongCall("This is not what `terraform show -json` prints of a saved plan.")
        if content.get("errored"):
            raise WrongCall("This plan failed, so it is not complete. Mend the error that `terraform plan` printed.")
        self._content = content
        managed = [item for item in content.get("resource_changes") or [] if item["mode"] == "managed"]
        self._addons = _addon_paths(managed)
        self.changes = [self._change(item) for item in managed]

    def _change(self, item: Any) -> Change:
        # The name of a user's own manifest may start like an add-on's, and it must still be hidden whole.
        is_users = item["type"] == "kubectl_manifest" and not _OBJECT_KEY.match(str(item.get("index")))
        return Change(item, None, item["name"]) if is_users else Change(item, *self.owner_of(item["address"]))

    def owner_of(self, address: str) -> tuple[str | None, str]:
        """The add-on's path, and the resource's id in it."""
        name = "" if address.startswith("module.") else address.partition("[")[0].partition(".")[2]
        for end in reversed([match.start() for match in re.finditer("_", name)]):
            if name[:end] in self._addons:
                return self._addons[name[:end]], name[end + 1 :]
        return None, name

    @property
    def has_changes(self) -> bool:
        outputs = (self._content.get("output_changes") or {}).values()
        return not all(change.is_no_op for change in self.changes) or any(
            item["actions"] != ["no-op"] for item in outputs
        )

    @property
    def sensitive_keys(self) -> set[str]:
        """The keys within each sensitive variable, and its text, which an app may have used as a key."""
        declared = self._content.get("configuration", {}).get("root_module", {}).get("variables", {})
        given = self._content.get("variables") or {}
        return {
            text
            for name in given
            if declared.get(name, {}).get("sensitive")
            for text in _texts(given[name].get("value"))
        }


def is_bookkeeping(change: Change) -> bool:
    """The records and guards of the library, which stand for nothing outside the state."""
    return change.type == "terraform_data" and (change.addon is not None or change.id.startswith(_GUARDS))


def _addon_paths(managed: list[Any]) -> dict[str, str]:
    """By Terraform name. The helpers of each add-on have its name, and the ledger has the paths."""
    records = [item for item in managed if item["type"] == "terraform_data" and "module_address" not in item]
    entries = (
        (item["change"].get(side) or {}).get("input")
        for item in records
        if item["name"].startswith(_GUARDS)
        for side in ("before", "after")
    )
    paths = {entry.get(field) for entry in entries if isinstance(entry, dict) for field in ("first", "latest")}
    by_name = {terraform_name(path.split("/")): path for path in paths if isinstance(path, str)}
    addresses = (address for item in records for address in (item["address"], item.get("previous_address", "")))
    names = (match[1] for address in addresses if (match := _NAMES_AN_ADDON.fullmatch(address)))
    return {name: name for name in names} | by_name


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in (*value, *value.values()) if isinstance(value, dict) else value:
            yield from _texts(item)
    elif value is not None:
        yield str(value)
