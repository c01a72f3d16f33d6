"""Argo CD's own objects, and the patterns by which Terraform waits for an Application."""

from collections.abc import Mapping, Sequence
from typing import Any

from .._charts.chart import OciChart, RepositoryChart
from .._git.auth import Credentials
from .._git.hosts.host import Host
from .._objects.applications import API_VERSION, IN_CLUSTER
from .._objects.objects import Object, make, secret_data
from .._options.errors import ConfigError
from .._options.mappings import present
from .._options.write_only import SecretValue

SECRET_TYPE = "argocd.argoproj.io/secret-type"

# In an Application that is printed as a Go map, `sync` is the last key, and `operation` would stand before `spec`.
IS_SYNCED = [r" status:Synced\]\]\]$", r" uid:[-0-9a-f]+\] spec:map\["]
IS_HEALTHY = r"controllerNamespace:\S+ health:map\[(?:lastTransitionTime:\S+ )?status:(?:Healthy|Suspended)\]"
HAS_NOT_FAILED = r" phase:Succeeded |status:(?:Healthy|Suspended|Progressing)\] reconciledAt:"


def application(
    name: str,
    source: Mapping[str, Any],
    *,
    namespace: str | None,
    destination: str,
    project: str = "default",
    prune: bool = True,
    options: Sequence[str] = (),
) -> Object:
    """Returns an Application that syncs and heals. It has no finalizer, so its workloads stay when it is deleted."""
    # A CRD may be too large for a client-side apply, and may come with the same commit as its objects.
    sync_options = ["ServerSideApply=true", "SkipDryRunOnMissingResource=true", *options]
    spec = {
        "project": project,
        "source": dict(source),
        "destination": {"server": IN_CLUSTER, "namespace": destination},
        "syncPolicy": {"automated": {"prune": prune, "selfHeal": True}, "syncOptions": sync_options},
    }
    return make(API_VERSION, "Application", name, namespace, spec=spec)


def project(
    name: str, namespace: str | None, *, repositories: Sequence[str], namespaces: Sequence[str], cluster_wide: bool
) -> Object:
    spec = present(
        sourceRepos=list(repositories),
        destinations=[{"server": IN_CLUSTER, "namespace": item} for item in namespaces],
        clusterResourceWhitelist=[{"group": "*", "kind": "*"}] if cluster_wide else None,
    )
    return make(API_VERSION, "AppProject", name, namespace, spec=spec)


def chart_source(chart: RepositoryChart | OciChart, version: str, helm: Mapping[str, Any]) -> Object:
    return present(
        repoURL=chart_url(chart), chart=chart.name_at_synth(), targetRevision=version, helm=dict(helm) or None
    )


def chart_url(chart: RepositoryChart | OciChart) -> str:
    """Returns the chart's ``repoURL``. For an OCI registry, that has neither the scheme nor the chart's name."""
    return chart.location.removeprefix("oci://").rpartition("/")[0] if isinstance(chart, OciChart) else chart.location


def chart_secrets(name: str, namespace: str | None, chart: RepositoryChart | OciChart) -> list[Object]:
    if chart.password is None:
        return []
    values = present(type="helm", name=name, url=chart_url(chart), username=chart.username, password=chart.password)
    return [
        _repository_secret(name, namespace, values | ({"enableOCI": "true"} if isinstance(chart, OciChart) else {}))
    ]


def git_secret(name: str, namespace: str | None, host: Host, url: str, credentials: Credentials) -> Object:
    """Returns the Secret with which Argo CD signs in to a repository. Without credentials, it has no data."""
    if credentials.client_id is not None:
        raise ConfigError("Argo CD knows a GitHub App by its app_id; pass that in place of client_id.")
    values = present(
        sshPrivateKey=credentials.ssh_key,
        username=credentials.username,
        password=credentials.token,
        githubAppID=credentials.app_id,
        githubAppInstallationID=credentials.installation_id,
        githubAppPrivateKey=credentials.app_key,
        githubAppEnterpriseBaseUrl=host.app_api_url if credentials.app_key else None,
    )
    return _repository_secret(name, namespace, {"type": "git", "url": url, **values} if values else {})


def _repository_secret(name: str, namespace: str | None, values: Mapping[str, SecretValue]) -> Object:
    return make("v1", "Secret", name, namespace, {SECRET_TYPE: "repository"}, type="Opaque", data=secret_data(values))
