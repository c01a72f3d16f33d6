"""Installs Flux and has it sync from a repository: key and files first, then controllers, Secret and sync."""

import posixpath
from collections.abc import Mapping
from dataclasses import dataclass

from .._git.auth import GitAuth, Method
from .._git.credentials import apply_secret, make_credentials
from .._kube.addon_site import AddonSite
from .._kube.apply import EVERY_FIELD, apply
from .._kube.bundle import Bundle
from .._kube.removal import RemovalPolicy
from .._options import checks
from .._options.errors import ConfigError, located
from .._terraform.expressions import Expr
from . import guards
from .access import resolve_access, secret_values
from .existing import guard_root
from .files import FILE_IDS, PRUNE_ANNOTATION, normalize_path
from .hosts.host import Host
from .install import releases
from .install.components import Components, bundle_components
from .install.options import FluxInstall
from .ownership import ABSORBED_MANAGER, SKIPPED_BY_FLUX, owner_step, skip_patch
from .publish import claim_folder, commit_files, output_files, render_files
from .sync import FluxSync, check_sync, sync_objects


@dataclass(frozen=True)
class Bootstrapped:
    url: str
    public_key: str | None
    files: Mapping[str, Expr]


def bootstrap(
    site: AddonSite,
    host: Host,
    install: FluxInstall,
    sync: FluxSync,
    *,
    given_path: str | None,
    auth: GitAuth | None,
    kustomization: str | None,
    create_namespace: bool,
    wait: bool,
    take_over: bool,
) -> Bootstrapped:
    checks.instance("sync", sync, FluxSync)
    with located("sync"):
        check_sync(sync)
    namespace = install.namespace
    path = normalize_path(f"clusters/{site.stack_path}" if given_path is None else given_path)
    terraform_owns = kustomization is None
    access, annotations = resolve_access(host, auth), _annotations(sync, terraform_owns)
    components = bundle_components(site, install, create_namespace=create_namespace, annotations=annotations)
    components.bundle.checks.append(guards.pin_default_path(site, path, is_default=given_path is None))
    _check_can_sync(components, sync, site.removal)

    credentials = make_credentials(site, access.auth, "ECDSA")
    secret_name, data = sync.name or namespace, secret_values(access, credentials)
    objects = sync_objects(
        sync,
        components.api,
        namespace=namespace,
        url=access.manifest_url,
        branch=host.branch,
        path=path,
        secret=access.auth.secret_name or (secret_name if data else None),
        github_app=access.auth.method == Method.GITHUB_APP,
        multi_tenant=install.multi_tenant,
        patches=[skip_patch(namespace)] if terraform_owns else None,
    )
    sync_bundle = Bundle(site, "sync", annotations).add_objects(objects)
    components.bundle.checks += guard_root(sync_bundle, access.url, terraform_owns=terraform_owns, take_over=take_over)
    files = render_files(posixpath.join(path, namespace), components.bundle, sync_bundle, kustomization)

    if site.enabled:
        claim_folder(site, host, path)
    if publisher := host.publisher(site):
        if credentials.public_key is not None:
            writable = releases.IMAGE_AUTOMATION in (components.names or ())
            publisher.add_deploy_key(credentials.public_key, title=f"flux ./{path} ({site.path})", writable=writable)
        elif access.auth.secret_name == secret_name:
            # The user takes over the Secret, whose key must keep working.
            publisher.forget_deploy_key()
        if host.commits:
            commit_files(site, publisher, files, after=components.bundle.checks)
        else:
            for id in FILE_IDS.values():
                publisher.forget_file(id)
    if not host.commits:
        output_files(site, files)

    settle_owner = owner_step(kustomization, components.api)
    installed = apply(
        components.bundle,
        # So that a destroy stops the controllers before it takes their files out of Git.
        after=publisher.done if publisher else (),
        wait=wait,
        # Terraform cannot tell the patches of a custom kustomization from drift, so it leaves both to Flux.
        ignore_fields=install.ignore_fields if terraform_owns else EVERY_FIELD,
        create_as=None if terraform_owns else ABSORBED_MANAGER,
        then=settle_owner,
    )
    secret = apply_secret(site, access.auth, secret_name, namespace, data, after=installed)
    ignored = sync.ignore_fields if terraform_owns else EVERY_FIELD
    apply(sync_bundle, after=[*installed, *secret], ignore_fields=ignored, then=settle_owner)
    return Bootstrapped(access.url, credentials.public_key, files.by_path)


def _check_can_sync(components: Components, sync: FluxSync, removal: RemovalPolicy) -> None:
    for name in (releases.SOURCE, releases.KUSTOMIZE):
        if components.names is not None and name not in components.names:
            raise ConfigError(f"a sync needs the {name}; add it to the install, or drop repository=.")
    if removal is RemovalPolicy.DESTROY and sync.prune and not components.api.has_deletion_policy:
        raise ConfigError(
            "this Flux has no deletionPolicy, so RemovalPolicy.DESTROY would prune every workload; "
            "upgrade to v2.5 or later, or pass FluxSync(prune=False)."
        )


def _annotations(sync: FluxSync, terraform_owns: bool) -> dict[str, str]:
    # Without this, a file that leaves Git takes the CRDs and namespace along, and all that is in them.
    annotations = {PRUNE_ANNOTATION: "disabled", **(SKIPPED_BY_FLUX if terraform_owns else {})}
    if sync.substitute or sync.substitute_from:
        # Flux's own CRDs hold text that reads as variables.
        annotations["kustomize.toolkit.fluxcd.io/substitute"] = "disabled"
    return annotations
