"""Refuses what two stacks of an app declare on one cluster, if a destroy of either would delete it."""

import json

from kube_addons_providers.values import to_json

from ..._cluster.connection import ADDRESS_SETTINGS, Connection
from ..._options.errors import ConfigError

_ADDRESS_SETTINGS = (*ADDRESS_SETTINGS, "config_paths")


class _Owners(dict[str, dict[str, tuple[str, bool]]]):
    """For each cluster of an app and each key, the first add-on that declares the object, and whether it deletes it."""


class OtherStacks:
    def __init__(self, cluster: Connection) -> None:
        settings = cluster.settings or {}
        # A kubeconfig's current context may be another one for each stack's deploy.
        is_named = settings.keys() & {"host", "config_context"} and not cluster.open_settings(*_ADDRESS_SETTINGS)
        self._owners: dict[str, tuple[str, bool]] = {}
        if is_named:
            place = json.dumps([to_json(settings.get(name)) for name in _ADDRESS_SETTINGS])
            self._owners = cluster.blocks.model.app.of(_Owners).setdefault(place, {})

    def claim(self, key: str, path: str, *, deletes: bool) -> None:
        first, first_deletes = self._owners.setdefault(key, (path, deletes))
        if first != path and (deletes or first_deletes):
            raise ConfigError(
                f"{first} declares it on the same cluster, and a destroy of one would take it from the other. Leave it "
                "to one of them. An object may stay in both if each annotates it with kube-addons/removal: retain."
            )
