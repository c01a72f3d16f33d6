"""Decides which other objects of its set each object waits for. A destroy runs in reverse.

The state lists all that a resource waits for, directly or not. If every workload waited for every ConfigMap, the state
would grow with the square of the objects. So a workload does not wait for what belongs to another workload.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from .._objects.identity import NAMESPACE_KEY, RBAC_GROUP, SECRET_KEY, STAGES, is_cluster_wide, namespace_in, stage_of
from .._objects.objects import Object, annotations_of
from .kinds import classes_of, classes_wanted_by

_ACCOUNT_ANNOTATION = "kubernetes.io/service-account.name"


@dataclass(frozen=True)
class Needs:
    common: tuple[str, ...] = ()
    """Many objects wait for these same keys, so they can share one dependency on them."""
    own: tuple[str, ...] = ()


def in_order(objects: Mapping[str, Object]) -> Iterator[tuple[str, Needs]]:
    """Yields each key with the keys that it needs. A key comes after all of those."""
    stages = {stage: [key for key in objects if stage_of(key) == stage] for stage in STAGES}
    namespaces, crds, config, workloads, custom = stages.values()
    yield from ((key, Needs()) for key in (*namespaces, *crds))
    # Kubernetes deletes a token whose account does not exist, so Secrets come last. Classes come first.
    classes = {name: key for key in config for name in classes_of(objects[key])}
    for key in sorted(config, key=lambda key: (key not in classes, key.startswith(SECRET_KEY))):
        wanted = (
            _namespace_key(key),
            _account_key(key, objects[key]),
            *map(classes.get, classes_wanted_by(objects[key])),
        )
        yield key, Needs(own=tuple(other for other in wanted if other and other in objects))
    yield from _workloads({key: objects[key] for key in workloads}, namespaces, crds, config)
    # A controller may need any of the others to admit a custom resource, or to clear its finalizer.
    everything = Needs((*namespaces, *crds, *config, *workloads))
    yield from ((key, everything) for key in custom)


def _workloads(
    workloads: Mapping[str, Object], namespaces: list[str], crds: list[str], config: list[str]
) -> Iterator[tuple[str, Needs]]:
    """Yields what each workload needs: the objects that it names, and those in its namespace that none names."""
    by_name: dict[str, list[str]] = {}
    for key in config:
        by_name.setdefault(key.rpartition("/")[2], []).append(key)
    named = {key: _named_by(key, item, by_name) for key, item in workloads.items() if not is_cluster_wide(key)}
    taken = {other for keys in named.values() for other in keys}
    places = {namespace_in(key) for key in named}
    # A role in another namespace, such as kube-system, may be for any of them.
    for_all = [key for key in config if key not in taken and (is_cluster_wide(key) or _is_foreign_role(key, places))]
    common = {place: [*crds, *for_all] for place in places}
    for key in config:
        if key not in taken and not is_cluster_wide(key) and namespace_in(key) in places:
            common[namespace_in(key)].append(key)
    for key in workloads:
        if key in named:
            own = [other for other in (_namespace_key(key),) if other in namespaces]
            yield key, Needs(tuple(common[namespace_in(key)]), (*own, *named[key]))
        else:
            # A webhook can block any object that comes after it.
            yield key, Needs((*namespaces, *crds, *config))


def _is_foreign_role(key: str, places: set[str | None]) -> bool:
    return key.startswith(f"{RBAC_GROUP}/") and namespace_in(key) not in places


def _named_by(key: str, workload: Object, by_name: Mapping[str, list[str]]) -> list[str]:
    alike = (other for name in sorted(set(_texts(workload))) for other in by_name.get(name, ()))
    return [other for other in alike if is_cluster_wide(other) or namespace_in(other) == namespace_in(key)]


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _texts(item)


def _namespace_key(key: str) -> str:
    return NAMESPACE_KEY + (namespace_in(key) or "default")


def _account_key(key: str, kube_object: Object) -> str:
    account = annotations_of(kube_object).get(_ACCOUNT_ANNOTATION) if key.startswith(SECRET_KEY) else None
    return "/".join(filter(None, ("core/ServiceAccount", namespace_in(key), str(account or ""))))
