"""The GitRepository and root Kustomization by which Flux follows a repository."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from .._kube.objects import Object, make
from .._kube.yaml.writer import Computed
from .._options import checks
from .._options.errors import ConfigError
from .._options.mappings import present
from .install import releases


@dataclass(frozen=True, kw_only=True)
class FluxSync:
    """How Flux follows the repository. With no branch, tag or semver: the repository's ``branch``."""

    name: str | None = None
    """Of the GitRepository, the Kustomization and the Secret. By default the namespace, as in ``flux bootstrap``."""
    branch: str | None = None
    tag: str | None = None
    semver: str | None = None
    source_interval: str = "1m0s"
    interval: str = "10m0s"
    timeout: str | None = None
    prune: bool = True
    recurse_submodules: bool = False
    sops: bool = False
    sops_secret: str | None = None
    substitute: Mapping[str, str] = field(default_factory=dict, repr=False)
    substitute_from: Sequence[str] = ()
    ignore_fields: Sequence[str] = ()


def check_sync(sync: FluxSync) -> None:
    if sync.name is not None:
        checks.dns_label("name", sync.name)
    reference = present(branch=sync.branch, tag=sync.tag, semver=sync.semver)
    if len(reference) > 1:
        raise ConfigError(f"{' and '.join(reference)} exclude each other; keep one.")
    for option in reference.keys() - {"semver"}:
        checks.git_ref(option, reference[option])
    if sync.semver is not None:
        version = r"(?:[<>]=?|!=|=[<>]?|~>?|\^)? *v?[\dxX*]+(?:\.[\dxX*]+){0,2}(?:[-+][-+\w.]+)?"
        pattern = rf" *{version}(?:(?: +- +| *, *| *\|\| *| +){version})* *"
        checks.matches("semver", sync.semver, pattern, "a range such as '>=1.0.0 <2.0.0' or '1.x'")
    durations = present(source_interval=sync.source_interval, interval=sync.interval, timeout=sync.timeout)
    for option, value in durations.items():
        checks.duration(option, value)
    for option in ("prune", "recurse_submodules", "sops"):
        checks.flag(option, getattr(sync, option))
    if sync.sops_secret is not None:
        checks.dns_name("sops_secret", sync.sops_secret)
    checks.string_map("substitute", sync.substitute, r"[A-Za-z_]\w*", "letters, digits and '_'")
    checks.sequence("substitute_from", sync.substitute_from)
    for item in sync.substitute_from:
        checks.one_of("the kind in substitute_from ('Kind/name')", item.partition("/")[0], ("ConfigMap", "Secret"))
        checks.dns_name("the name in substitute_from ('Kind/name')", item.partition("/")[2])


@dataclass(frozen=True)
class SyncApi:
    """What the installed Flux serves."""

    source_version: str = "v1"
    kustomize_version: str = "v1"
    has_deletion_policy: bool = True


def sync_objects(
    sync: FluxSync,
    api: SyncApi,
    *,
    namespace: str,
    url: str | Computed,
    branch: str,
    path: str,
    secret: str | None,
    github_app: bool,
    multi_tenant: bool,
    patches: list[Object] | None,
) -> list[Object]:
    name = sync.name or namespace
    source = present(
        url=url,
        ref=present(branch=sync.branch, tag=sync.tag, semver=sync.semver) or {"branch": branch},
        interval=sync.source_interval,
        secretRef=secret and {"name": secret},
        provider="github" if github_app else None,
        recurseSubmodules=sync.recurse_submodules or None,
    )
    decryption = present(provider="sops", secretRef=sync.sops_secret and {"name": sync.sops_secret})
    references = [dict(zip(("kind", "name"), item.split("/"), strict=True)) for item in sync.substitute_from]
    root = present(
        sourceRef={"kind": "GitRepository", "name": name},
        path=f"./{path}",
        interval=sync.interval,
        timeout=sync.timeout,
        prune=sync.prune,
        # Whoever deletes this object, the workloads stay.
        deletionPolicy="Orphan" if api.has_deletion_policy else None,
        decryption=decryption if sync.sops or sync.sops_secret else None,
        postBuild=present(substitute=dict(sync.substitute) or None, substituteFrom=references or None) or None,
        patches=patches,
        serviceAccountName=releases.KUSTOMIZE if multi_tenant else None,
    )
    return [
        make(
            f"source.toolkit.fluxcd.io/{api.source_version}",
            "GitRepository",
            name,
            namespace,
            spec=source,
        ),
        make(
            f"kustomize.toolkit.fluxcd.io/{api.kustomize_version}",
            "Kustomization",
            name,
            namespace,
            spec=root,
        ),
    ]
