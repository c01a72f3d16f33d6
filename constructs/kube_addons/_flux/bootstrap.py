"""Installs Flux and has it sync from a source: key and files first, then controllers, Secret and sync."""

import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from .._apply.apply import EVERY_FIELD, apply, with_known_identity
from .._apply.owner import Owner
from .._apply.rollout import RECONCILED
from .._apply.waits import await_report, has_condition
from .._git.auth import Credentials, GitAuth
from .._git.credentials import apply_secret, make_credentials
from .._gitops.commit import claim_committed, leave_folder
from .._gitops.engine import offer
from .._gitops.folder import ExtraFiles, Folder, folder_of
from .._gitops.old_files import old_files_of
from .._gitops.paths import KUSTOMIZATION_FILE, normalize_path, pin_default_path
from .._objects.cloud_identity import CloudIdentity
from .._objects.grants import Grant
from .._objects.identity import object_key
from .._objects.objects import Object, annotated
from .._objects.prune_marks import FLUX_PRUNE
from .._objects.removal import RemovalPolicy
from .._options.errors import ConfigError, located
from .._options.kinds import Wait
from .._options.tokens import is_token
from .._terraform.expressions import Expr
from .._terraform.model import Draft
from .engine import FluxEngine
from .existing import guard_root
from .extra import apply_extra
from .files import SUBSTITUTE_ANNOTATION
from .install import releases
from .install.components import Components, components_of
from .install.identities import with_identity
from .install.options import FluxInstall
from .install.settings import ControllerSettings
from .objects.appliers import Applier, Appliers
from .objects.fit import check_fits, check_reach
from .objects.links import loose_ends
from .objects.prepare import prepare
from .objects.substitution import Substitution
from .ownership import ABSORBED_MANAGER, SKIPPED_BY_FLUX, owner_step, skip_patch
from .publish import Publication, publish, render_files
from .sources.choice import AnyRepository, source_of
from .sources.source import Source
from .sources.sync import FluxSync, kustomization_spec, sync_objects
from .values import VARIABLES, Values, value_objects


@dataclass(frozen=True, kw_only=True)
class Bootstrap:
    """Holds the options of Flux that need a repository."""

    path: str | None
    owns_folder: bool
    auth: GitAuth | None
    sync: FluxSync | None
    kustomization: str | None
    objects: Sequence[Mapping[str, Any]]
    extra_files: ExtraFiles
    values: Values
    wait_for_sync: Wait


@dataclass(frozen=True)
class Bootstrapped:
    url: str
    credentials: Credentials = field(repr=False)
    files: Mapping[str, Expr]


def bootstrap(
    owner: Owner,
    repository: AnyRepository,
    install: FluxInstall,
    options: Bootstrap,
    *,
    create_namespace: bool,
    wait: bool,
    take_over: bool,
) -> Bootstrapped:
    source, namespace = (
        source_of(repository, options.auth, options.sync or FluxSync(), owner.cluster),
        install.namespace,
    )
    _check_needs_git(source, options)
    values, sync = value_objects(owner, options.values, options.sync or FluxSync(), namespace)
    name = owner.known("the sync's name", sync.name) or namespace
    sync = replace(sync, name=name)
    path = normalize_path(f"clusters/{owner.stack_path}" if options.path is None else options.path)
    terraform_owns = options.kustomization is None
    annotations = _annotations(sync, terraform_owns)
    install = _with_identities(install, source, sync)
    components = components_of(owner, install, create_namespace=create_namespace)
    own = [annotated(with_known_identity(owner, item), annotations) for item in components.objects]
    checks = [pin_default_path(owner, path, is_default=options.path is None)]
    _check_can_sync(components, sync, owner.removal)

    credentials = make_credentials(owner, source.auth, "ECDSA")
    pull = source.pull(name, namespace, credentials)
    for option, value in pull.credentials.items():
        owner.warn_if_plain(option, value)
    folder = folder_of(owner, options.objects, options.extra_files, namespace)
    check_fits(folder, (namespace, name), components.names)
    root = Applier(name, namespace, kustomization_spec(sync, {}, path), is_known=terraform_owns)
    substitution = Substitution(options.values, namespace)
    patches = _prepare_folder(owner, folder, Appliers(folder, root, path), install, substitution, values)
    objects = sync_objects(
        sync,
        components.api,
        namespace=namespace,
        kind=source.kind,
        source=pull.spec,
        path=path,
        multi_tenant=install.multi_tenant,
        patches=[*[skip_patch(namespace)] * terraform_owns, *patches] or None,
    )
    objects = [annotated(item, annotations) for item in objects]
    checks += guard_root(
        owner,
        objects[-1],
        source,
        branch=pull.spec.get("ref", {}).get("branch"),
        terraform_owns=terraform_owns,
        take_over=take_over,
    )
    foreign = () if create_namespace else (namespace,)
    applied = [*values, *pull.secrets, *folder.secrets]
    committed = [item for _, item in folder.objects]
    for warning in loose_ends(committed, list(map(object_key, applied)), multi_tenant=install.multi_tenant):
        owner.warn(warning)
    _warn_of_unreached_files(owner, folder, pull.spec, path=path, namespace=namespace)
    extra = apply_extra(owner, applied, committed=committed, foreign_namespaces=foreign, after=checks)
    publication = Publication()
    if source.host is not None:
        signs_in = [pull.sign_in] if pull.sign_in["data"] else []
        claim_committed(owner, folder, own=[*own, *objects], applied=[*applied, *signs_in])
        if old := old_files_of(owner):
            old.add(folder, options.values.variables, options.values.secret_variables, substitution.whole_fields)
        files = render_files(owner, posixpath.join(path, namespace), own, objects, options.kustomization)
        publication = publish(
            owner,
            source.host,
            files,
            folder,
            path=path,
            root=objects[-1],
            url=source.url,
            owns_folder=options.owns_folder,
            auth=source.auth,
            credentials=credentials,
            writable=releases.IMAGE_AUTOMATION in (components.names or ()),
            take_over=take_over,
            after=checks,
            before_folder=extra,
        )
        _warn_of_unsigned_commits(owner, source.host.commits, pull.spec, source.host.branch)
    else:
        leave_folder(owner)

    settle_owner = owner_step(options.kustomization, components.api)
    installed = apply(
        owner,
        "install",
        own,
        # This order makes a destroy stop the controllers before it takes their files out of Git.
        after=[*checks, *publication.done, *extra],
        wait=wait,
        # Terraform cannot tell the patches of a custom kustomization from drift, so it leaves both to Flux.
        ignore_fields=install.ignore_fields if terraform_owns else EVERY_FIELD,
        create_as=None if terraform_owns else ABSORBED_MANAGER,
        then=settle_owner,
    )
    secret = apply_secret(owner, source.auth, pull.sign_in, after=[*checks, *publication.with_key])
    ignored = sync.ignore_fields if terraform_owns else EVERY_FIELD
    synced = apply(owner, "sync", objects, after=[*installed, *secret], ignore_fields=ignored, then=settle_owner)
    await_report(
        owner, "wait_for_sync", options.wait_for_sync, objects[-1], [has_condition("Ready"), *RECONCILED], synced
    )
    offer(
        owner,
        FluxEngine(objects[-1], components, _other_revision(source, pull.spec)),
        path,
        publication.destination,
        synced,
    )
    return Bootstrapped(source.url, credentials, publication.files)


def _with_identities(install: FluxInstall, source: Source, sync: FluxSync) -> FluxInstall:
    install = with_identity(install, releases.SOURCE, source.identity, source.grants)
    if not sync.sops_keys:
        return install
    own = install.controllers.get(releases.KUSTOMIZE, ControllerSettings()).identity
    return with_identity(
        install, releases.KUSTOMIZE, own or CloudIdentity.managed(), list(map(Grant.key, sync.sops_keys))
    )


def _other_revision(source: Source, spec: Mapping[str, Any]) -> str | None:
    if source.host is None or spec["ref"] == {"branch": source.host.branch}:
        return None
    return " and ".join(f"the {kind} {name}" for kind, name in spec["ref"].items())


class _Fluxes(list[tuple[Owner, FluxInstall]]):
    """Collects the Flux installs of one cluster, to check other add-ons' objects against them."""

    def finish(self, draft: Draft) -> None:
        for owner, install in self:
            for item in (item for key, item in owner.inventory.objects.items() if key not in owner.objects):
                with located(item.path):
                    # The object may be meant for another Flux of the cluster, which does watch its namespace.
                    check_reach([item.written], replace(install, watch_all_namespaces=True))


def _prepare_folder(
    owner: Owner,
    folder: Folder,
    appliers: Appliers,
    install: FluxInstall,
    substitution: Substitution,
    values: list[Object],
) -> list[Object]:
    """Checks and rewrites the folder's objects, and returns the patches that the root needs.

    It also adds the fields that the files need to the Secret among ``values``.
    """
    check_reach((item for _, item in folder.objects), install)
    prepare(owner, folder, appliers, substitution)
    for item in values:
        if (item["kind"], item["metadata"]["name"]) == ("Secret", VARIABLES):
            item["data"] |= substitution.whole_fields

    if owner.enabled:
        owner.inventory.parts.of(_Fluxes).append((owner, install))
    return appliers.patches_of_root()


def _check_needs_git(source: Source, options: Bootstrap) -> None:
    for option in ("kustomization", "objects", "extra_files") if source.host is None else ():
        if getattr(options, option):
            raise ConfigError(
                f"{option} goes to Git, and Terraform pushes nothing to this {source.kind}; drop it. "
                "Manifests can apply objects."
            )


def _check_can_sync(components: Components, sync: FluxSync, removal: RemovalPolicy) -> None:
    for name in (releases.SOURCE, releases.KUSTOMIZE):
        if components.names is not None and name not in components.names:
            raise ConfigError(f"a sync needs the {name}; add it to the install, or drop repository=.")
    if removal is RemovalPolicy.DESTROY and sync.prune and not components.api.has_deletion_policy:
        raise ConfigError(
            "this Flux has no deletionPolicy, so RemovalPolicy.DESTROY would prune every workload; "
            "upgrade to v2.5 or later, or pass FluxSync(prune=False)."
        )


def _warn_of_unsigned_commits(owner: Owner, commits: bool, spec: Mapping[str, Any], branch: str) -> None:
    if commits and "verify" in spec and spec["ref"] == {"branch": branch}:
        owner.warn(
            "Terraform cannot sign its commits, so Flux stops at each until a signed one follows. "
            "Pass commit=False and run `kube-addons publish`, or follow signed tags, unless the "
            "host signs them with one of verify's keys."
        )


def _warn_of_unreached_files(
    owner: Owner, folder: Folder, source: Mapping[str, Any], *, path: str, namespace: str
) -> None:
    if namespace not in folder.texts.get(KUSTOMIZATION_FILE, namespace):
        owner.warn(f"{KUSTOMIZATION_FILE} does not list {namespace}, so Flux does not apply its own files.")
    prefix = source.get("prefix")
    if prefix and not is_token(prefix) and not (f"{path}/".startswith(prefix) or prefix.startswith(path)):
        owner.warn(f"Flux fetches only {prefix}, and applies ./{path}. A path starts at the bucket's root.")


def _annotations(sync: FluxSync, terraform_owns: bool) -> dict[str, str]:
    # Without this, a file that leaves Git takes the CRDs and namespace along, and all that is in them.
    annotations = {FLUX_PRUNE: "disabled", **(SKIPPED_BY_FLUX if terraform_owns else {})}
    if sync.substitute or sync.substitute_from:
        # Flux's own CRDs hold text that reads as variables.
        annotations[SUBSTITUTE_ANNOTATION] = "disabled"
    return annotations
