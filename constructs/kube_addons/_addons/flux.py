"""The Flux add-on."""

import posixpath
from collections.abc import Mapping, Sequence

from kube_addons_providers.framework import Construct, ITerraformDependable

from .._cluster.cluster import Cluster
from .._flux import files, guards
from .._flux.access import resolve_access, secret_data
from .._flux.hosts.github.options import GitHubRepository, GitRepository
from .._flux.install import releases
from .._flux.install.components import Components, bundle_components
from .._flux.install.options import FluxInstall, check_install
from .._flux.sync import FluxSync, check_sync, sync_objects
from .._git.auth import GitAuth, Method
from .._git.credentials import apply_secret, make_credentials
from .._kube.addon import Addon
from .._kube.apply import EVERY_FIELD, apply
from .._kube.bundle import Bundle
from .._kube.removal import RemovalPolicy
from .._options import checks
from .._options.errors import ConfigError, located
from .._terraform.site import shared
from .._terraform.templates import interpolate, template


class Flux(Addon):
    """Installs Flux and, given a ``repository``, has it sync from there. See docs/flux.md.

    Args:
        path: The cluster's folder in the repository; ``clusters/<stack id>`` by default.
        auth: How Flux signs in. By default a generated key over SSH, and none over HTTPS.
        kustomization: The text of your own ``kustomization.yaml``. Flux then owns its objects.
        wait: Wait for the controllers to roll out.
    """

    namespace: str
    public_key: str | None = None
    """The SSH public key as a line of authorized_keys, if the add-on made the key or was given it."""
    url: str | None = None

    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        cluster: Cluster,
        repository: GitHubRepository | GitRepository | None = None,
        path: str | None = None,
        auth: GitAuth | None = None,
        install: FluxInstall | None = None,
        sync: FluxSync | None = None,
        kustomization: str | None = None,
        create_namespace: bool = True,
        wait: bool = True,
        depends_on: Sequence[ITerraformDependable] = (),
        removal: RemovalPolicy = RemovalPolicy.RETAIN,
    ) -> None:
        super().__init__(scope, id)
        self._files: dict[str, str] = {}
        with self._build(cluster, depends_on, removal) as site:
            install = self._install = install or FluxInstall()
            checks.instance("install", install, FluxInstall)
            with located("install"):
                check_install(install)
            self.namespace = install.namespace
            if repository is not None:
                self._bootstrap(repository, path, auth, sync or FluxSync(), kustomization, create_namespace, wait)
                return
            for option, value in {"path": path, "auth": auth, "sync": sync, "kustomization": kustomization}.items():
                if value is not None:
                    raise ConfigError(f"{option} needs a repository; pass repository= or drop it.")
            components = bundle_components(site, install, create_namespace=create_namespace)
            apply(components.bundle, wait=wait, ignore_fields=install.ignore_fields)

    @property
    def files(self) -> Mapping[str, str]:
        """The content of each file, as a token, by its path in the repository."""
        return {path: self._site.token(reference) for path, reference in self._files.items()}

    def _bootstrap(
        self,
        repository: GitHubRepository | GitRepository,
        given_path: str | None,
        auth: GitAuth | None,
        sync: FluxSync,
        kustomization: str | None,
        create_namespace: bool,
        wait: bool,
    ) -> None:
        site, install, namespace = self._site, self._install, self.namespace
        checks.instance("repository", repository, GitHubRepository, GitRepository)
        checks.instance("sync", sync, FluxSync)
        with located("repository"):
            repository._check()
        with located("sync"):
            check_sync(sync)
        path = files.normalize_path(f"clusters/{site.stack_path}" if given_path is None else given_path)
        access = resolve_access(repository, auth)
        annotations = _annotations(sync)
        components = bundle_components(site, install, create_namespace=create_namespace, annotations=annotations)
        components.bundle.checks.append(guards.pin_default_path(site, path, is_default=given_path is None))
        self._check_can_sync(components, sync)
        credentials = make_credentials(site, access.auth, "ECDSA")
        self.url, self.public_key = access.url, credentials.public_key
        secret_name = sync.name or namespace
        data = secret_data(access, credentials)
        sync_bundle = Bundle(site, "sync", annotations).add_objects(
            sync_objects(
                sync,
                components.api,
                namespace=namespace,
                url=access.manifest_url,
                branch=repository.branch,
                path=path,
                secret=access.auth.secret_name or (secret_name if data else None),
                github_app=access.auth.method == Method.GITHUB_APP,
                multi_tenant=install.multi_tenant,
            )
        )
        contents = self._render_files(path, components.bundle, sync_bundle, kustomization)
        committed: list[ITerraformDependable] = []
        if isinstance(repository, GitHubRepository):
            committed = self._publish(
                repository,
                path,
                components,
                contents,
                guard=kustomization is None,
                takes_over_secret=access.auth.secret_name == secret_name,
            )
        if not (isinstance(repository, GitHubRepository) and repository.commit):
            value = {template(name): interpolate(reference) for name, reference in self._files.items()}
            site.output(
                "files",
                interpolate(site.local("files", value)),
                "Commit these files to the repository.",
                sensitive=True,
            ).add_override("precondition", guards.nothing_sensitive(contents))
        # Terraform cannot tell the patches of a custom kustomization from drift, so it leaves both to Flux.
        flux_owns = kustomization is not None
        installed = apply(
            components.bundle,
            # So that a destroy stops the controllers before it takes their files out of Git.
            after=committed,
            wait=wait,
            ignore_fields=EVERY_FIELD if flux_owns else install.ignore_fields,
            create_only=flux_owns,
        )
        secret = apply_secret(site, access.auth, secret_name, namespace, data, after=installed)
        apply(
            sync_bundle,
            after=[*installed, *secret],
            ignore_fields=EVERY_FIELD if flux_owns else sync.ignore_fields,
        )

    def _check_can_sync(self, components: Components, sync: FluxSync) -> None:
        for name in (releases.SOURCE, releases.KUSTOMIZE):
            if components.names is not None and name not in components.names:
                raise ConfigError(f"a sync needs the {name}; add it to the install, or drop repository=.")
        if self._site.removal is RemovalPolicy.DESTROY and sync.prune and not components.api.has_deletion_policy:
            raise ConfigError(
                "this Flux has no deletionPolicy, so RemovalPolicy.DESTROY would prune every workload; "
                "upgrade to v2.5 or later, or pass FluxSync(prune=False)."
            )

    def _render_files(self, path: str, components: Bundle, sync: Bundle, kustomization: str | None) -> dict[str, str]:
        if kustomization is not None:
            files.check_kustomization(kustomization)
        templates = {
            files.COMPONENTS_FILE: interpolate(components.as_file()),
            files.SYNC_FILE: interpolate(sync.as_file()),
            files.KUSTOMIZATION_FILE: template(kustomization or files.DEFAULT_KUSTOMIZATION),
        }
        contents = {name: self._site.local(files.FILE_IDS[name], text) for name, text in templates.items()}
        self._files = {posixpath.join(path, self.namespace, name): content for name, content in contents.items()}
        return contents

    def _publish(
        self,
        repository: GitHubRepository,
        path: str,
        components: Components,
        contents: Mapping[str, str],
        *,
        guard: bool,
        takes_over_secret: bool,
    ) -> list[ITerraformDependable]:
        # The prebuilt package takes time to load.
        from .._flux.hosts.github.publisher import GitHubSide

        site = self._site
        if repository.commit:
            self._claim_folder(repository, path)
        github = GitHubSide(site, repository)
        if self.public_key is not None:
            writable = releases.IMAGE_AUTOMATION in (components.names or ())
            github.add_deploy_key(self.public_key, title=f"flux ./{path} ({site.path})", writable=writable)
        elif takes_over_secret:
            site.forget("github_repository_deploy_key", "deploy_key")
        github.commit(posixpath.join(path, self.namespace), contents, components.bundle.checks, guard=guard)
        return github.done

    def _claim_folder(self, repository: GitHubRepository, path: str) -> None:
        key = f"folders {repository._url(over_ssh=False).lower()} {repository.branch}"
        claimed: dict[str, str] = shared(self._site.app, key, dict)
        mine = posixpath.join("/", path, "")
        for folder, owner in claimed.items():
            if mine.startswith(folder) or folder.startswith(mine):
                raise ConfigError(f"path {path!r} overlaps that of {owner}; give each cluster a folder of its own.")
        claimed[mine] = self._site.path


def _annotations(sync: FluxSync) -> dict[str, str]:
    # Without this, a file that leaves Git takes the CRDs and namespace along, and all that is in them.
    annotations = {files.PRUNE_ANNOTATION: "disabled"}
    if sync.substitute or sync.substitute_from:
        # Flux's own CRDs hold text that reads as variables.
        annotations["kustomize.toolkit.fluxcd.io/substitute"] = "disabled"
    return annotations
