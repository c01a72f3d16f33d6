"""Gathers objects, local and remote, into one Terraform map from identity to YAML."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import cast

from kube_addons_providers.framework import ITerraformDependable

from .._options import checks
from .._options.errors import ConfigError, located
from .._options.tokens import is_token
from .._terraform.expressions import Expr, For, fn, string, variable
from .._terraform.templates import Template, template
from .addon_site import AddonSite
from .download.download import Download, download
from .guards.moves import BundleKeys
from .headers import Header, header
from .holding import hold_bundle
from .identity import CRD_KEY, SECRET_KEY, SHAREABLE_STAGES, identity_of, object_key, stage_of
from .normal import in_namespace, normal
from .object_list import parts_of
from .objects import Object, annotated
from .selection import Selection, component_of
from .source import LocalSource, ManifestSource, ObjectsSource, RemoteSource
from .vendored.copies import check_of, vendored_source
from .vendored.images import images_in
from .vendored.survey import tell_of_images
from .write_only.split import Withheld, withhold
from .yaml.writer import holds_token, to_yaml, to_yaml_template

_EVERYTHING = Selection()


class Bundle:
    """Whether an object came from a file or a URL leaves no trace in its address."""

    def __init__(
        self, site: AddonSite, id: str, annotations: Mapping[str, str] | None = None, *, is_committed: bool = False
    ) -> None:
        self.site = site
        self.id = id
        self.stages: set[str] = set()
        self.may_drop: set[str] = set()
        """Stages that an option has handed over to someone else, whose objects must stay."""
        self.checks: list[ITerraformDependable] = []
        self.token_fields: set[str] = set()
        self.local_objects: list[Object] = []
        """Every object that is known at synth."""
        self.source_objects: list[Object] = []
        """All that the last local source holds, wanted or not."""
        self.write_only: dict[str, Withheld] = {}
        """By the identity of their Secret."""
        self.downloaded_text: Expr | None = None
        self._annotations = annotations or {}
        self._is_committed = is_committed
        self._bodies: dict[Template, Template] = {}
        self._headers: dict[str, Header] = {}
        self._download: Download | None = None
        self._upstream_stages: set[str] = set()

    def add_objects(self, objects: Iterable[Object]) -> "Bundle":
        for kube_object in objects:
            key = object_key(kube_object)
            identity, stage = identity_of(key), stage_of(key)
            if identity in self._headers:
                raise ConfigError(f"{identity} is defined twice; remove one.")
            (self.site.share if stage in SHAREABLE_STAGES else self.site.claim)(identity)
            with located(key):
                self._headers[identity] = header(kube_object)
                applied, withheld = withhold(normal(kube_object))
                body = self._text_of(key, annotated(applied, self._annotations))
            self._bodies[template(identity)] = template("\n", body)
            if withheld:
                self.write_only[identity] = withheld
            if key.startswith(SECRET_KEY):
                self.site.cluster.expect_secrets()
            self.stages.add(stage)
            self.local_objects.append(kube_object)
            tell_of_images(self.site, images_in([kube_object]))
            if "jsonencode(" in body.to_json():
                self.token_fields.update(name for name, value in applied.items() if holds_token(value))
        return self

    def _text_of(self, key: str, kube_object: Object) -> Template:
        if not key.startswith(CRD_KEY) or holds_token(kube_object):
            return to_yaml_template(kube_object, self.site.hold)
        # Indentation is half of a CRD, and Terraform writes the whole state after each object. But people read Git.
        text = to_yaml(kube_object, on_one_line=() if self._is_committed else ["spec"])
        return template(self.site.constant(text, key))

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

    def add_source(
        self, source: ManifestSource, selection: Selection = _EVERYTHING, *, namespace: str | None = None
    ) -> "Bundle":
        """``namespace`` is for the objects that name none."""
        checks.instance("the manifest source", source, ManifestSource)
        if not isinstance(source, LocalSource):
            remote = cast(RemoteSource, source)
            remote.check()
            if (vendored := vendored_source(self.site, remote)) is None:
                return self.add_download(download(self.site, self.id, remote, selection, self._annotations, namespace))
            self.checks.append(self.site.declare(f"{self.id}_check", check_of(self.site, remote, vendored.copy)))
            self._upstream_stages = selection.stages
            source = vendored
        self.source_objects = source.read()
        objects = [in_namespace(item, namespace) for item in self.source_objects if selection.accepts(item)]
        for component in selection.components:
            if component not in map(component_of, objects):
                raise ConfigError(f"{source!r} {selection.lacks(component)}")
        if selection.only_crds and not objects:
            raise ConfigError(f"{source!r} {selection.lacks('')}")
        built = parts_of(source.content) if isinstance(source, ObjectsSource) else []
        for parts in built:
            parts.announce(self.site)
        announced = {object_key(secret) for parts in built for secret in parts.secrets}
        for kube_object in objects:
            if object_key(kube_object) not in announced:
                self._warn_of_plain_secret(kube_object)
        return self.add_objects(objects)

    def add_download(self, objects: Download) -> "Bundle":
        """Objects that Terraform reads at plan time. A bundle has one such set at most."""
        self._download, self.downloaded_text = objects, objects.text
        self.checks.append(objects.check)
        self.stages |= objects.stages
        self._upstream_stages = objects.stages
        return self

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

    def may_have(self, stage: str, test: Callable[[str, Header], bool]) -> bool:
        """Whether an object of that stage passes the test, which a downloaded one always may.

        So may a vendored one, so that it gets the same resources.
        """
        if stage in self._upstream_stages:
            return True
        return any(stage_of(key) == stage and test(key, fields) for key, fields in self._headers.items())

    def reference(self) -> Expr:
        """The local that holds the map. Each body starts with a line break."""
        if self._download is None:
            return self.site.local(f"{self.id}_objects", self._bodies)
        local = self.site.local(f"{self.id}_local_objects", self._bodies)
        return self.site.local(f"{self.id}_objects", fn.merge(self._download.bodies, local))

    @cached_property
    def facts(self) -> Expr:
        """As ``guards/records.py`` describes them. Add no object after reading this."""
        site, remote = self.site, self._download
        headers = site.local(f"{self.id}_headers", {template(key): fields for key, fields in self._headers.items()})
        if remote is not None:
            headers = site.local(f"{self.id}_all_headers", fn.merge(remote.headers, headers))
        keys = [object_key(item) for item in self.local_objects]
        known = [key for key in keys if not is_token(key)]
        return hold_bundle(
            site,
            self.id,
            headers,
            BundleKeys(known, is_complete=known == keys and remote is None),
            tokens=[*filter(is_token, keys), *(remote.tokens if remote else ())],
            after=[] if remote is None else [remote.check],
        )

    def as_file(self) -> Expr:
        """All the objects as one YAML file."""
        body = variable("body")
        return fn.join("", For(body, in_=self.reference()).to_list(string("---", body)))
