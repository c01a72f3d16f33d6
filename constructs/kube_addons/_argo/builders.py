"""Typed builders of Argo CD's objects."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, cast

from .._charts.chart import Chart, HelmChart, OciChart, RepositoryChart
from .._git.auth import GeneratedKey, GitAuth
from .._git.hosts.choice import AnyGitRepository, host_of
from .._gitops.paths import normalize_path
from .._objects.applications import API_VERSION
from .._objects.object_list import ObjectList, Parts, parts_of
from .._objects.objects import annotated, make
from .._objects.removal import REMOVAL_ANNOTATION, RemovalPolicy
from .._objects.yaml.writer import holds_token, to_yaml
from .._options import checks
from .._options.errors import ConfigError, located
from .._options.hints import checked
from .._options.kinds import DnsName
from .._options.mappings import present
from . import specs
from .access import access_to

# A name may hold a {{ parameter }}, which an ApplicationSet fills in.
Name = Annotated[str, r"(?:[-a-z0-9.]|\{\{.*?\}\})+", "lower-case letters, digits, '-' and '.', or a {{ parameter }}"]


class ArgoObject(ObjectList):
    """A project, Application, ApplicationSet or repository, for ``ArgoCd(objects=)``.

    Example::

        ArgoObject.application("shop", path="apps/shop", namespace="shop")

    Each goes in Argo CD's namespace. Terraform applies credentials as Secrets, and never commits them.
    """

    @staticmethod
    @checked
    def project(
        name: DnsName, *, repositories: Sequence[str], namespaces: Sequence[str], cluster_wide: bool = False
    ) -> "ArgoObject":
        """An AppProject, which limits its Applications.

        Args:
            repositories: The addresses that they may sync from, with ``*`` for any text.
            namespaces: Those of this cluster that they may deploy to, likewise.
            cluster_wide: Let them apply objects that have no namespace, such as roles and CRDs.
        """
        project = specs.project(name, None, repositories=repositories, namespaces=namespaces, cluster_wide=cluster_wide)
        # A project has to be there before its Applications.
        return ArgoObject(Parts([annotated(project, {"argocd.argoproj.io/sync-wave": "-1"})]))

    @staticmethod
    @checked
    def application(
        name: Name,
        *,
        namespace: Name,
        path: str | None = None,
        repository: str | None = None,
        chart: HelmChart | None = None,
        revision: str | None = None,
        values: Mapping[str, Any] | None = None,
        project: Name = "default",
        create_namespace: bool = True,
        prune: bool = True,
    ) -> "ArgoObject":
        """An Application that syncs and heals a ``path`` in Git, or a ``chart``.

        Args:
            namespace: Where its objects go.
            repository: The address of the Git repository, by default that of the ArgoCd.
            revision: A branch, tag or commit, by default the branch of the ArgoCd. For a chart, its version.
            values: For the chart, or for one that lies at ``path``.
            project: The AppProject that it belongs to.
            create_namespace: Have Argo CD make the namespace.
            prune: Delete what leaves the source.
        """
        with located(f"ArgoObject.application({name!r})"):
            if (path is None) == (chart is None) or (chart and repository):
                raise ConfigError("pass either a path, with or without a repository, or a chart.")
            # The values are text where possible, since a patch of the Application would drop each null from an object.
            helm = (
                {} if not values else {"valuesObject": values} if holds_token(values) else {"values": to_yaml(values)}
            )
            secrets, credentials = [], {}
            if path is not None:
                revision = revision or (repository and "HEAD")
                source = present(
                    repoURL=repository, path=normalize_path(path) or ".", targetRevision=revision, helm=helm or None
                )
            elif isinstance(chart, RepositoryChart | OciChart) and revision is not None:
                source, secrets = (
                    specs.chart_source(chart, revision, helm),
                    specs.chart_secrets(f"{name}-chart", None, chart),
                )
                credentials = present(password=cast(Chart, chart).password)
            else:
                raise ConfigError("a chart comes from a repository or a registry, and needs its version as revision.")
            options = ["CreateNamespace=true"] * create_namespace
            made = specs.application(
                name, source, namespace=None, destination=namespace, project=project, prune=prune, options=options
            )
            return ArgoObject(Parts([made], secrets, credentials))

    @staticmethod
    @checked
    def application_set(
        name: DnsName, *, generators: Sequence[Mapping[str, Any]], template: Mapping[str, Any]
    ) -> "ArgoObject":
        """An ApplicationSet, which makes an Application for each result of its generators.

        Args:
            generators: As Argo CD takes them. A ``git`` generator reads the ArgoCd's repository unless it names one.
            template: An ``ArgoObject.application``, with parameters such as ``{{ .path.basename }}`` in its text.
        """
        with located(f"ArgoObject.application_set({name!r})"):
            parts = next(iter(parts_of([template])), Parts([]))
            if [item["kind"] for item in parts.objects] != ["Application"]:
                raise ConfigError("template is not an ArgoObject.application.")
            if not generators:
                checks.refuse("generators", generators, "at least one, such as {'clusters': {}}")
            (application,) = parts.objects
            spec = {
                "goTemplate": True,
                "goTemplateOptions": ["missingkey=error"],
                "generators": list(generators),
                "template": {"metadata": {"name": application["metadata"]["name"]}, "spec": application["spec"]},
            }
            secrets = [{**item, "metadata": {**item["metadata"], "name": f"{name}-chart"}} for item in parts.secrets]
            made = make(API_VERSION, "ApplicationSet", name, spec=spec)
            return ArgoObject(replace(parts, objects=[made], secrets=secrets))

    @staticmethod
    @checked
    def repository(name: DnsName, repository: AnyGitRepository, *, auth: GitAuth) -> "ArgoObject":
        """Gives Argo CD the ``auth`` for a further ``repository``, whose host's key it must know already."""
        with located(f"ArgoObject.repository({name!r})"):
            access = access_to(host_of(repository), auth)
            credentials = access.auth.credentials()
            secret = specs.git_secret(name, None, access.host, access.url, credentials)
            if isinstance(access.auth, GeneratedKey) or not secret["data"]:
                raise ConfigError("auth has no credentials to give to Argo CD; pass a key, a token or a GitHub App.")
            return ArgoObject(Parts([], [secret], credentials.secrets()))

    def with_removal(self, policy: RemovalPolicy) -> "ArgoObject":
        """Returns the same objects with a removal policy of their own.

        Under DESTROY, to delete an Application also deletes all that it has applied.
        """
        checks.instance("policy", policy, RemovalPolicy)
        objects, secrets = (
            [annotated(item, {REMOVAL_ANNOTATION: policy.value}) for item in items]
            for items in (self._parts.objects, self._parts.secrets)
        )
        return ArgoObject(replace(self._parts, objects=objects, secrets=secrets))
