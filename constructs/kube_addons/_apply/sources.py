"""Reads the objects of an add-on's sources."""

from collections.abc import Mapping
from functools import lru_cache
from typing import cast

from .._objects.files.lock import COMMAND, sha256_of
from .._objects.identity import NAMESPACE_KEY, SECRET_KEY, object_key
from .._objects.normal import in_namespace
from .._objects.object_list import parts_of
from .._objects.objects import Object
from .._objects.selection import Selection, component_of
from .._objects.source import LocalSource, ManifestSource, ObjectsSource, RemoteSource, objects_in
from .._objects.yaml.writer import holds_token
from .._options import checks
from .._options.errors import ConfigError
from .._options.mappings import merged
from .._terraform.templates import template
from .._terraform.variables import secret_text
from .deletion import is_retained
from .owner import Owner
from .upstream import read_upstream, upstream_of

_EVERYTHING = Selection()


def all_objects(owner: Owner, source: ManifestSource, *, is_needed: bool = True) -> list[Object] | None:
    """Returns every object of the source, or None for a remote file that the app does not need and has never used."""
    if isinstance(source, LocalSource):
        return source.read()
    remote = cast(RemoteSource, source)
    upstream, expected = upstream_of(owner, remote.address), owner.known("sha256", remote.sha256)

    def read(content: bytes) -> list[Object]:
        if expected is not None and (found := sha256_of(content)) != expected.lower():
            raise ConfigError(
                f"{upstream} has the SHA-256 checksum {found}, not {expected}. "
                f"If it has changed since it was locked, run `{COMMAND} --update`."
            )
        return _parsed(content, str(upstream))

    def headers() -> dict[str, str]:
        return {name: secret_text(owner.stack, f"the header {name}", value) for name, value in remote.headers.items()}

    content = read_upstream(owner, remote.address, upstream, read, headers=headers, is_needed=is_needed)
    return None if content is None else read(content)


# Each cluster of a fleet asks for the same file.
_parsed = lru_cache(maxsize=16)(objects_in)


def read_source(
    owner: Owner, source: ManifestSource, selection: Selection = _EVERYTHING, *, namespace: str | None = None
) -> list[Object]:
    """Returns the objects that the add-on is to apply. Those that name no namespace get ``namespace``."""
    if (every := all_objects(owner, source)) is None:
        return []
    objects = [in_namespace(item, namespace) for item in every if selection.accepts(item)]
    name = upstream_of(owner, source.address) if isinstance(source, RemoteSource) else repr(source)
    for component in selection.components:
        if component not in map(component_of, objects):
            raise ConfigError(f"{name} {selection.lacks(component)}")
    if selection.only_crds and not objects:
        raise ConfigError(f"{name} {selection.lacks('')}")
    built = parts_of(source.content) if isinstance(source, ObjectsSource) else []
    for parts in built:
        parts.announce(owner)
    announced = {object_key(secret) for parts in built for secret in parts.secrets}
    for kube_object in objects:
        if object_key(kube_object) not in announced:
            _warn_of_plain_secret(owner, kube_object)
    return objects


def own_namespace(owner: Owner, namespace: Object, *, create: bool) -> list[Object]:
    """Returns a list with the namespace if the add-on is to make it, and else an empty list."""
    if not create:
        leave_namespace(owner, namespace["metadata"]["name"])
    return with_namespace_labels(owner, namespace["metadata"]["name"], [namespace] if create else [])


def with_namespace_labels(owner: Owner, namespace: str, objects: list[Object]) -> list[Object]:
    """Returns the same objects, with the add-on's ``namespace_labels`` on that namespace."""
    key, labels = NAMESPACE_KEY + namespace, {"metadata": {"labels": owner.namespace_labels}}
    if not (owner.namespace_labels and owner.enabled):
        return objects
    if key not in map(object_key, objects):
        raise ConfigError(f"namespace_labels has no effect, since this add-on does not make {namespace}; drop it.")
    return [merged(item, labels) if object_key(item) == key else item for item in objects]


def leave_namespace(owner: Owner, name: str) -> None:
    """Notes that someone else makes the namespace, so Terraform must not delete it and a rehearsal must make it."""
    owner.inventory.left_alone.add(NAMESPACE_KEY + name)
    owner.expects.setdefault("namespaces", []).append(template(name))


def managed_objects(
    owner: Owner,
    role: str,
    source: ManifestSource,
    selection: Selection = _EVERYTHING,
    *,
    manage: bool,
    options: tuple[str, str],
) -> list[Object]:
    """Returns the objects of an upstream release, or none if an option such as ``manage_crds`` leaves them to the user.

    ``options`` names that option and the one for the source. ``role`` says what the objects are on the cluster.
    """
    switch, source_option = options
    advice = f"To hand them over, pass {switch}=False with the version and {source_option}= that deployed them."
    if manage:
        objects = read_source(owner, source, selection)
    else:
        objects = list(filter(selection.accepts, all_objects(owner, source, is_needed=False) or ()))
    return unless_handed_over(owner, role, objects, manage=manage, advice=advice)


def unless_handed_over(owner: Owner, role: str, objects: list[Object], *, manage: bool, advice: str) -> list[Object]:
    """Returns the objects if the add-on manages them. Otherwise Terraform lets go of them, and none is returned."""
    if not manage:
        owner.inventory.left_alone.update(map(object_key, objects))
    deletable = [key for item in objects if not is_retained(key := object_key(item), item, owner.removal)]
    if owner.enabled and (deletable or not manage):
        owner.inventory.hand_overs.add(role, deletable if manage else None, advice)
    return objects if manage else []


def _warn_of_plain_secret(owner: Owner, kube_object: Object) -> None:
    if not (key := object_key(kube_object)).startswith(SECRET_KEY):
        return
    for field in ("data", "stringData"):
        values = kube_object.get(field) or {}
        if not holds_token(values):
            checks.instance(f"{key}: {field}", values, Mapping)
        if isinstance(values, Mapping) and not all(holds_token({key: value}) for key, value in values.items()):
            for name, value in values.items():
                # The API server would refuse it with a message that quotes the value.
                if value is not None and not holds_token(value) and not isinstance(value, str):
                    raise ConfigError(f"{key}: {field}.{name} is not a string; put it in quotes.")
            owner.warn(f"The {field} of {key} is plain text, so it is in cdk.tf.json.")
