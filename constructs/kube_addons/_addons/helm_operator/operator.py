"""The Helm Operator add-on."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Unpack

from kube_addons_providers.framework import Construct

from ..._apply.apply import apply
from ..._apply.owner import Owner
from ..._apply.sources import managed_objects, own_namespace
from ..._apply.upstream import full_version
from ..._base.addon import Addon, Objects
from ..._base.options import AddonOptions
from ..._git.auth import GitAuth, Method, NoSecret, checked_auth
from ..._git.credentials import make_credentials
from ..._objects.identity import object_key
from ..._objects.objects import Object, make, namespace_object, secret_data
from ..._objects.resources import AnyResources, Resources, requirements
from ..._objects.selection import Selection
from ..._objects.source import ManifestSource
from ..._options import checks
from ..._options.errors import ConfigError
from ..._options.hints import checked
from ..._options.kinds import AnyText, DnsLabel, Labels, Registry
from ..._options.mappings import present
from ..._upgrade.upgrade import expect_typed_resources
from .objects import access_and_service, deployment

ServiceName = Annotated[str, r"[a-z](?:[-a-z0-9]{0,61}[a-z0-9])?", "a lower-case name fit for a Service"]
_DEFAULT_NAME = "helm-operator"
_DEFAULT_ARGS = (
    "--enabled-helm-versions=v3",
    "--log-format=fmt",
    "--git-timeout=20s",
    "--git-poll-interval=5m",
    "--charts-sync-interval=3m",
    "--status-update-interval=30s",
    "--update-chart-deps=true",
    "--log-release-diffs=false",
    "--workers=4",
)


class HelmOperator(Addon):
    """Installs Flux 1's Helm Operator, which may do anything in the cluster.

    Example::

        HelmOperator(stack, "helm-operator", cluster=cluster, auth=GitAuth.generated_key())

    It has been at end of life since November 2022. For a new cluster use ``Flux``, whose helm-controller replaces it.

    Args:
        name: The name of its objects. Two operators need two names.
        namespace: Its namespace.
        create_namespace: Pass False if someone else makes the namespace.
        version: From 1.4.0 on, since Kubernetes no longer serves the CRD of earlier ones.
        registry: The registry and path of its image.
        replicas: The number of Pods.
        args: The whole list of its arguments.
        resources: Its CPU and memory. By default it requests 50m and 64Mi.
        labels: The labels of every object, and the selector. By default they are ``app: <name>``.
        auth: An SSH key or an existing Secret. By default the Secret ``flux-git-deploy``, or ``<name>-git-deploy``, is
            empty, and yours to fill.
        manage_crds: Pass False if someone else applies the CRD.
        crds: A copy of the release's ``crds.yaml``, in place of the download.
        wait: Wait for the operator to roll out.
        objects: Further objects, as dicts or a ``ManifestSource``. Those that name no namespace get the add-on's.
        options: The ``AddonOptions``.
    """

    namespace: str
    public_key: str | None = None

    _STANDS_ALONE = True
    _STAYS_WITH_TERRAFORM = True

    @checked
    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        name: ServiceName = _DEFAULT_NAME,
        namespace: DnsLabel = "flux",
        create_namespace: bool = True,
        version: str = "1.4.4",
        registry: Registry = "docker.io/fluxcd",
        replicas: int = 1,
        args: Sequence[AnyText] = _DEFAULT_ARGS,
        resources: AnyResources | None = None,
        labels: Labels | None = None,
        auth: GitAuth | None = None,
        manage_crds: bool = True,
        crds: ManifestSource | None = None,
        wait: bool = True,
        objects: Objects = (),
        **options: Unpack[AddonOptions],
    ) -> None:
        super().__init__(scope, id, **options)
        self.namespace = namespace
        with self._build() as owner:
            name, namespace = owner.known("name", name, ServiceName), owner.known("namespace", namespace, DnsLabel)
            labels = {"app": name} if labels is None else labels
            resources = Resources() if resources is None else resources
            if not labels:
                checks.refuse("labels", labels, "at least one label, since they select the Pods")
            version = full_version(owner, version, prefix="")
            if tuple(map(int, version.split(".")[:2])) < (1, 4):
                raise ConfigError(
                    f"version is {version!r}, whose CRD is apiextensions.k8s.io/v1beta1, which Kubernetes 1.22 "
                    "and later do not serve; use 1.4.0 to 1.4.4."
                )
            url = f"https://raw.githubusercontent.com/fluxcd/helm-operator/v{version}/deploy/crds.yaml"
            owner.name_after("HelmOperator", name)
            expect_typed_resources(owner)
            source, only_crds = crds or ManifestSource.url(url), Selection(only_crds=True)
            names = ("manage_crds", "crds")
            lasting = [
                *own_namespace(owner, namespace_object(namespace), create=create_namespace),
                *managed_objects(owner, "helm_operator_crds", source, only_crds, manage=manage_crds, options=names),
            ]
            secret_name, secrets = self._secret(owner, name, namespace, labels, auth)
            operator = deployment(
                name,
                namespace,
                labels,
                replicas=replicas,
                image=f"{registry.rstrip('/')}/helm-operator:{version}",
                args=args,
                resources=requirements(resources, {"requests": {"cpu": "50m", "memory": "64Mi"}}),
                secret=secret_name,
            )
            own = [*access_and_service(name, namespace, labels), *secrets, operator]
            apply(owner, "operator", own, after=apply(owner, "install", lasting), wait=wait)
        self.add_objects(objects, namespace=namespace)

    def _secret(
        self, owner: Owner, operator: str, namespace: str, labels: Mapping[str, str], auth: GitAuth | None
    ) -> tuple[str, list[Object]]:
        """The name of the Secret with the Git key, and the Secret if the add-on makes it."""
        name = "flux-git-deploy" if operator == _DEFAULT_NAME else f"{operator}-git-deploy"
        kind = NoSecret() if auth is None else checked_auth(auth, [Method.SSH_KEY])
        credentials = make_credentials(owner, kind, "RSA")
        self.public_key = credentials.public_key if owner.enabled else None
        data = secret_data(present(identity=credentials.ssh_key))
        secret = make("v1", "Secret", name, namespace, labels, type="Opaque", **present(data=data or None))
        if kind.secret_name is None:
            return name, [secret]
        owner.inventory.left_alone.add(object_key(secret))
        return kind.secret_name, []
