"""The Helm Operator add-on."""

from collections.abc import Mapping, Sequence
from typing import Any

from kube_addons_providers import kubernetes as k8s
from kube_addons_providers.framework import Construct, TerraformResource

from ..._cluster.cluster import Cluster
from ..._construct.addon import Addon
from ..._git.auth import GitAuth, Method, NoSecret, checked_auth
from ..._git.credentials import make_credentials
from ..._kube.apply import apply
from ..._kube.bundle import Bundle
from ..._kube.guards.moves import MovedFrom
from ..._kube.holding import hold_resources
from ..._kube.objects import Object, make, namespace_object
from ..._kube.removal import RemovalPolicy
from ..._kube.resources import Resources, requirements
from ..._kube.source import ManifestSource
from ..._kube.upstream import full_version
from ..._kube.vendored.survey import tell_of_images
from ..._kube.waits import await_deployment
from ..._kube.yaml.writer import to_yaml
from ..._options import checks
from ..._options.errors import ConfigError
from ..._options.mappings import present
from ..._options.tokens import is_token
from ..._options.write_only import WriteOnly
from ..._terraform.dependencies import DependsOn
from ..._terraform.site import Argument, Dependencies
from ..._terraform.templates import optional_template, template
from .deployment import PORT, deployment_spec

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
_RBAC = "rbac.authorization.k8s.io"
# With no cluster or user, the operator falls back on its service account.
_KUBECONFIG = {
    "apiVersion": "v1",
    "kind": "Config",
    "clusters": [],
    "users": [],
    "contexts": [{"name": "default", "context": {"cluster": "", "user": "", "namespace": "default"}}],
    "current-context": "default",
}


class HelmOperator(Addon):
    """Flux 1's Helm Operator, at end of life since November 2022. See docs/helm-operator.md.

    Args:
        labels: The labels of every object, and the selector; ``app: <name>`` by default.
        auth: An SSH key or existing Secret. By default the Secret is empty, and yours to fill.
        adopt: Import the objects, which must all exist, in place of making them.
    """

    namespace: str
    public_key: str | None = None

    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        cluster: Cluster,
        name: str = _DEFAULT_NAME,
        namespace: str = "flux",
        create_namespace: bool = True,
        version: str = "1.4.4",
        registry: str = "docker.io/fluxcd",
        replicas: int = 1,
        args: Sequence[str] = _DEFAULT_ARGS,
        resources: Resources | None = None,
        labels: Mapping[str, str] | None = None,
        auth: GitAuth | None = None,
        manage_crds: bool = True,
        crds: ManifestSource | None = None,
        wait: bool = True,
        adopt: bool = False,
        depends_on: DependsOn = (),
        removal: RemovalPolicy = RemovalPolicy.RETAIN,
        enabled: bool = True,
        moved_from: MovedFrom = (),
    ) -> None:
        super().__init__(
            scope, id, cluster=cluster, depends_on=depends_on, removal=removal, enabled=enabled, moved_from=moved_from
        )
        self.namespace, self._name, self._adopt = namespace, name, adopt
        with self._build() as site:
            labels = {"app": name} if labels is None else labels
            resources = Resources() if resources is None else resources
            checks.matches("name", name, r"[a-z](?:[-a-z0-9]{0,61}[a-z0-9])?", "a lower-case name fit for a Service")
            checks.dns_label("namespace", namespace)
            checks.registry("registry", registry)
            checks.integer("replicas", replicas, 0)
            checks.sequence("args", args)
            checks.instance("resources", resources, Resources)
            checks.labels("labels", labels)
            checks.flag("wait", wait)
            checks.flag("adopt", adopt)
            if not labels:
                checks.refuse("labels", labels, "at least one label, since they select the Pods")
            version = full_version(site, version, prefix="")
            if not is_token(version) and tuple(map(int, version.split(".")[:2])) < (1, 4):
                raise ConfigError(
                    f"version is {version!r}, whose CRD is apiextensions.k8s.io/v1beta1, which Kubernetes 1.22 "
                    "and later do not serve; use 1.4.0 to 1.4.4."
                )
            url = f"https://raw.githubusercontent.com/fluxcd/helm-operator/v{version}/deploy/crds.yaml"
            bundle = Bundle(site, "install").add_namespace(namespace_object(namespace), create=create_namespace)
            installed = apply(bundle.add_crds(crds, url, manage=manage_crds))
            self._after: Dependencies = [site.guards.gate, *site.depends_on, *installed]
            self._objects: list[Object] = []
            self._labels = {template(key): template(value) for key, value in labels.items()}
            self._add_rbac()
            secret = self._add_secret(auth)
            config_map = f"{name}-kube-config"
            self._add(
                k8s.config_map_v1.ConfigMapV1,
                "config",
                "core/ConfigMap",
                config_map,
                data={"config": template(to_yaml(_KUBECONFIG))},
            )
            port = k8s.service_v1.ServiceV1SpecPort(name="http", protocol="TCP", port=PORT, target_port="http")
            service = {"type": "ClusterIP", "selector": self._labels, "port": [port]}
            self._add(k8s.service_v1.ServiceV1, "service", "core/Service", name, spec=service)
            image = f"{registry.rstrip('/')}/helm-operator:{version}"
            tell_of_images(site, [image])
            spec = deployment_spec(
                labels=self._labels,
                replicas=replicas,
                image=template(image),
                args=[template(site.through_local(argument)) for argument in args],
                resources=requirements(resources, {"requests": {"cpu": "50m", "memory": "64Mi"}}),
                account=template(name),
                secret=template(secret),
                config_map=template(config_map),
            )
            deployment = self._add(
                k8s.deployment_v1.DeploymentV1, "deployment", "apps/Deployment", name, spec=spec, wait_for_rollout=False
            )
            hold_resources(site, "objects", self._objects)
            if wait:
                await_deployment(site, "deployment", deployment, name, namespace)

    def _add(
        self, binding: type[TerraformResource], id: str, kind: str, name: str, **arguments: Any
    ) -> TerraformResource:
        """Each object waits for those before it, so the Deployment comes last and goes first."""
        site, provider = self._site, self._site.cluster.provider("kubernetes")
        namespace = None if kind.startswith(_RBAC) else self.namespace
        identity = "/".join(filter(None, (namespace, name)))
        group, _, kind = kind.partition("/")
        self._objects.append(make(f"{group}/v1".removeprefix("core/"), kind, name, namespace))
        metadata: Argument = present(name=template(name), namespace=optional_template(namespace), labels=self._labels)
        resource = site.add(binding, id, provider=provider, depends_on=self._after, metadata=metadata, **arguments)
        if self._adopt:
            site.adopt(resource, template(identity), provider)
        self._after = [*self._after, resource]
        return resource

    def _add_rbac(self) -> None:
        name, rule = self._name, k8s.cluster_role_v1.ClusterRoleV1Rule
        self._add(k8s.service_account_v1.ServiceAccountV1, "account", "core/ServiceAccount", name)
        rules = [
            rule(verbs=["*"], api_groups=["*"], resources=["*"]),
            rule(verbs=["*"], non_resource_urls=["*"]),
        ]
        self._add(k8s.cluster_role_v1.ClusterRoleV1, "role", f"{_RBAC}/ClusterRole", name, rule=rules)
        subject = k8s.cluster_role_binding_v1.ClusterRoleBindingV1Subject(
            kind="ServiceAccount", name=template(name).to_json(), namespace=template(self.namespace).to_json()
        )
        self._add(
            k8s.cluster_role_binding_v1.ClusterRoleBindingV1,
            "binding",
            f"{_RBAC}/ClusterRoleBinding",
            name,
            role_ref={"api_group": _RBAC, "kind": "ClusterRole", "name": template(name)},
            subject=[subject],
        )

    def _add_secret(self, auth: GitAuth | None) -> str:
        name = "flux-git-deploy" if self._name == _DEFAULT_NAME else f"{self._name}-git-deploy"
        kind = NoSecret() if auth is None else checked_auth(auth, [Method.SSH_KEY])
        credentials = make_credentials(self._site, kind, "RSA")
        if isinstance(credentials.ssh_key, WriteOnly):
            raise ConfigError("auth is a WriteOnly; make the Secret with Manifests, and pass GitAuth.existing_secret.")
        self.public_key = credentials.public_key if self._site.enabled else None
        if kind.secret_name:
            self._site.forget("kubernetes_secret_v1", "secret")
            return kind.secret_name
        data = present(identity=optional_template(credentials.ssh_key))
        secret = self._add(k8s.secret_v1.SecretV1, "secret", "core/Secret", name, data=data or None)
        if auth is None:
            secret.add_override("lifecycle.ignore_changes", ["data", "metadata[0].annotations"])
        return name
