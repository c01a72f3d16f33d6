"""The source and the root Kustomization by which Flux follows a repository."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from .._objects.objects import Object, make
from .._options import checks
from .._options.errors import ConfigError
from .._options.mappings import present
from .install import releases
from .sources.network import Proxy, check_certificate, check_proxy
from .sources.signature import Signature

VARIABLE_NAME = (r"[A-Za-z_]\w*", "letters, digits and '_'")
SOURCE_OPTIONS = (
    "branch",
    "tag",
    "semver",
    "digest",
    "source_interval",
    "recurse_submodules",
    "verify",
    "ca_certificate",
    "proxy",
)
"""The options of a FluxSync that go to the source."""


@dataclass(frozen=True, kw_only=True)
class FluxSync:
    """How Flux follows the repository. By default it follows the repository's ``branch``, or the tag ``latest``."""

    name: str | None = None
    """Of the source, the Kustomization and the Secret. By default the namespace, as in ``flux bootstrap``."""
    branch: str | None = None
    tag: str | None = None
    semver: str | None = None
    digest: str | None = None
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
    verify: Signature | None = None
    ca_certificate: str | None = field(default=None, repr=False)
    proxy: Proxy | None = None


def check_sync(sync: FluxSync) -> None:
    if sync.name is not None:
        checks.dns_label("name", sync.name)
    reference = present(branch=sync.branch, tag=sync.tag, semver=sync.semver, digest=sync.digest)
    if len(reference) > 1:
        raise ConfigError(f"{' and '.join(reference)} exclude each other; keep one.")
    for option in reference.keys() & {"branch", "tag"}:
        checks.git_ref(option, reference[option])
    if sync.semver is not None:
        version = r"(?:[<>]=?|!=|=[<>]?|~>?|\^)? *v?[\dxX*]+(?:\.[\dxX*]+){0,2}(?:[-+][-+\w.]+)?"
        pattern = rf" *{version}(?:(?: +- +| *, *| *\|\| *| +){version})* *"
        checks.matches("semver", sync.semver, pattern, "a range such as '>=1.0.0 <2.0.0' or '1.x'")
    if sync.digest is not None:
        checks.matches("digest", sync.digest, r"sha256:[0-9a-f]{64}", "'sha256:' and 64 hexadecimal digits")
    if sync.verify is not None:
        checks.instance("verify", sync.verify, Signature)
    if sync.ca_certificate is not None:
        check_certificate(sync.ca_certificate)
    if sync.proxy is not None:
        check_proxy(sync.proxy)
    durations = present(source_interval=sync.source_interval, interval=sync.interval, timeout=sync.timeout)
    for option, value in durations.items():
        checks.duration(option, value)
    for option in ("prune", "recurse_submodules", "sops"):
        checks.flag(option, getattr(sync, option))
    if sync.sops_secret is not None:
        checks.dns_name("sops_secret", sync.sops_secret)
    checks.string_map("substitute", sync.substitute, *VARIABLE_NAME)
    checks.sequence("substitute_from", sync.substitute_from)
    for item in sync.substitute_from:
        checks.one_of("the kind in substitute_from ('Kind/name')", item.partition("/")[0], ("ConfigMap", "Secret"))
        checks.dns_name("the name in substitute_from ('Kind/name')", item.partition("/")[2])


@dataclass(frozen=True)
class SyncApi:
    """What the installed Flux serves."""

    versions: Mapping[str, str] = field(default_factory=dict)
    """By kind. Any other has v1."""
    has_deletion_policy: bool = True


def kustomization_spec(sync: FluxSync, source: Mapping[str, str], path: str) -> Object:
    decryption = present(provider="sops", secretRef=sync.sops_secret and {"name": sync.sops_secret})
    references = [dict(zip(("kind", "name"), item.split("/"), strict=True)) for item in sync.substitute_from]
    return present(
        sourceRef=dict(source),
        path=f"./{path}",
        interval=sync.interval,
        timeout=sync.timeout,
        prune=sync.prune,
        decryption=decryption if sync.sops or sync.sops_secret else None,
        postBuild=present(substitute=dict(sync.substitute) or None, substituteFrom=references or None) or None,
    )


def sync_objects(
    sync: FluxSync,
    api: SyncApi,
    *,
    namespace: str,
    kind: str,
    source: Object,
    path: str,
    multi_tenant: bool,
    patches: list[Object] | None,
) -> list[Object]:
    """``kind`` and ``source`` are the kind and the spec of the source."""
    name = sync.name or namespace
    root = kustomization_spec(sync, {"kind": kind, "name": name}, path) | present(
        # Whoever deletes this object, the workloads stay.
        deletionPolicy="Orphan" if api.has_deletion_policy else None,
        patches=patches,
        serviceAccountName=releases.KUSTOMIZE if multi_tenant else None,
    )
    return [
        make(f"{group}.toolkit.fluxcd.io/{api.versions.get(kind, 'v1')}", kind, name, namespace, spec=spec)
        for group, kind, spec in (("source", kind, source), ("kustomize", "Kustomization", root))
    ]
