"""Gathers objects, local and remote, into one Terraform map from key to YAML."""

from collections.abc import Iterable, Mapping, Sequence
from typing import cast

from kube_addons_providers.builtin import TerraformData
from kube_addons_providers.framework import ITerraformDependable

from .._options import checks
from .._options.errors import ConfigError, located
from .._terraform.expressions import Expr, For, fn, string, variable
from .._terraform.templates import Template, condition, template
from .addon import AddonSite
from .annotations import with_annotations
from .download.documents import all_objects, documents_of
from .download.fetch import fetch
from .download.limits import limit_conditions
from .identity import SECRET_KEY, STAGES, object_key, stage_of
from .objects import Object, annotated
from .selection import Selection, component_of
from .source import LocalSource, ManifestSource, RemoteSource
from .yaml.writer import holds_token, to_yaml_template

_EVERYTHING = Selection()


class Bundle:
    """Whether an object came from a file or a URL leaves no trace in its address."""

    def __init__(self, site: AddonSite, id: str, annotations: Mapping[str, str] | None = None) -> None:
        self.site = site
        self.id = id
        self.stages: set[str] = set()
        self.may_drop: set[str] = set()
        """Stages that an option has handed over to someone else, whose objects must stay."""
        self.checks: list[ITerraformDependable] = []
        self.token_fields: set[str] = set()
        self.boilerplate: dict[str, list[str]] = {}
        """By key, fields that no option sets and that would only lengthen a plan."""
        self.local_objects: list[Object] = []
        """Every object that is known at synth."""
        self._annotations = annotations or {}
        self._bodies: dict[Template, Template] = {}
        self._remote: Expr | None = None

    def add_objects(self, objects: Iterable[Object]) -> "Bundle":
        for kube_object in objects:
            key = object_key(kube_object)
            stage = stage_of(key)
            if template(key) in self._bodies:
                raise ConfigError(f"{key} is defined twice; remove one.")
            if stage not in ("namespaces", "crds"):
                self.site.cluster.claim(key, self.site.path)
            with located(key):
                body = to_yaml_template(annotated(kube_object, self._annotations), self.site.hold)
            self._bodies[template(key)] = template("\n", body)
            self.stages.add(stage)
            self.local_objects.append(kube_object)
            if "jsonencode(" in body.to_json():
                self.token_fields.update(name for name, value in kube_object.items() if holds_token(value))
        return self

    def add_namespace(self, namespace: Object, *, create: bool) -> "Bundle":
        checks.flag("create_namespace", create)
        if create:
            return self.add_objects([namespace])
        self.leave_namespace(namespace["metadata"]["name"])
        return self

    def leave_namespace(self, name: str) -> None:
        """The namespace is someone else's. A rehearsal has to make it first."""
        self.may_drop.add("namespaces")
        self.site.expects.setdefault("namespaces", []).append(template(name))

    def add_crds(
        self, source: ManifestSource | None, default_url: str, *, manage: bool, components: Sequence[str] = ()
    ) -> "Bundle":
        checks.flag("manage_crds", manage)
        if manage:
            selection = Selection(only_crds=True, components=components)
            return self.add_source(ManifestSource.url(default_url) if source is None else source, selection)
        if source is not None:
            raise ConfigError("crds has no effect with manage_crds=False; drop one.")
        self.may_drop.add("crds")
        return self

    def add_source(self, source: ManifestSource, selection: Selection = _EVERYTHING) -> "Bundle":
        checks.instance("the manifest source", source, ManifestSource)
        if not isinstance(source, LocalSource):
            self._add_remote(cast(RemoteSource, source), selection)
            return self
        objects = [kube_object for kube_object in source.read() if selection.accepts(kube_object)]
        for component in selection.components:
            if component not in map(component_of, objects):
                raise ConfigError(f"{source!r} {selection.lacks(component)}")
        if selection.only_crds and not objects:
            raise ConfigError(f"{source!r} {selection.lacks('')}")
        for kube_object in objects:
            self._warn_of_plain_secret(kube_object)
        return self.add_objects(objects)

    def _warn_of_plain_secret(self, kube_object: Object) -> None:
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
                self.site.warn(f"The {field} of {key} is plain text, so it is in cdk.tf.json.")

    def _add_remote(self, source: RemoteSource, selection: Selection) -> None:
        file_name, content = fetch(self.site, f"{self.id}_file", source)
        documents = self.site.local(f"{self.id}_documents", documents_of(content))
        conditions = [*limit_conditions(self.site, self.id, documents, file_name), *all_objects(documents, file_name)]
        document, key, same_key = variable("document"), variable("key"), variable("all")
        wanted = For(document, in_=documents, where=selection.accepts_in_terraform(document)).to_list(document)
        for component in selection.components or [""]:
            found = fn.contains(wanted.splat("component"), component) if component else fn.length(wanted).above(0)
            conditions.append(condition(found, file_name, f" {selection.lacks(component)}"))
        # Everything that applies or commits the objects waits for this, so a bad file plans no deletion.
        self.checks.append(self.site.declare(f"{self.id}_check", TerraformData(lifecycle={"precondition": conditions})))
        # Grouped, since a repeated key would fail here with Terraform's message before the check gives ours.
        grouped = For(document, in_=wanted).to_groups(document.attr("key"), document.attr("body"))
        annotations = [(f"{annotation}: {value}",) for annotation, value in self._annotations.items()]
        self._remote = For(key, same_key, in_=grouped).to_map(key, with_annotations(same_key.at(0), annotations))
        stages = {"crds"} if selection.only_crds else set(STAGES)
        self.stages |= stages - {"namespaces"} if selection.without_namespaces else stages

    def reference(self) -> Expr:
        """The local that holds the map. Each body starts with a line break."""
        if self._remote is None:
            return self.site.local(f"{self.id}_objects", self._bodies)
        local = self.site.local(f"{self.id}_local_objects", self._bodies)
        return self.site.local(f"{self.id}_objects", fn.merge(self._remote, local))

    def as_file(self) -> Expr:
        """All the objects as one YAML file."""
        body = variable("body")
        return fn.join("", For(body, in_=self.reference()).to_list(string("---", body)))
