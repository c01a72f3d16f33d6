"""Velero, its backup location and its schedules."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Unpack

from constructs import Construct

from kube_addons import ChartAddon, ChartOptions, ConfigError, HelmChart, ServiceAccountValues, WriteOnly, checked

Name = Annotated[str, r"[a-z0-9](?:[-a-z0-9]*[a-z0-9])?", "lower-case letters, digits and inner hyphens"]

_PLUGINS = {"aws": "aws", "gcp": "gcp", "azure": "microsoft-azure"}
# The next two patch releases break backups in stores that are not Amazon's.
_PLUGIN_VERSION = "v1.14.0"


@dataclass(frozen=True, kw_only=True)
class S3Location:
    """A bucket for Velero's backups, in Amazon S3 or in a store with the same API. The bucket must exist.

    Example::

        S3Location(bucket="acme-backups", prefix="prod")

    Args:
        bucket: The bucket's name.
        prefix: The folder in the bucket. Give each cluster its own.
        region: By default it is that of the EKS cluster.
        endpoint: The address of a store that is not Amazon's, such as Ceph.
        access_key_id: With ``secret_access_key``, in place of the add-on's ``identity``.
        secret_access_key: It goes into a Secret.
    """

    bucket: Annotated[str, r"[a-z0-9][-a-z0-9.]+[a-z0-9]", "a bucket's name, with no scheme"]
    prefix: Annotated[str, r"[-\w.]+(?:/[-\w.]+)*", "a folder with no slash at either end"] | None = None
    region: str | None = None
    endpoint: Annotated[str, r"https?://\S+", "a URL such as 'https://s3.example.com'"] | None = None
    access_key_id: str | None = None
    secret_access_key: str | WriteOnly | None = field(default=None, repr=False)


@dataclass(frozen=True, kw_only=True)
class BackupSchedule:
    """When Velero makes backups, and how long it keeps them. Its backups stay when a schedule leaves the app.

    Example::

        BackupSchedule(name="hourly", cron="0 * * * *", keep="48h", namespaces=["shop"])

    Args:
        name: The schedule's name, with which the name of each backup starts.
        cron: The times, in UTC.
        keep: Velero deletes a backup at this age. A change reaches only later backups.
        namespaces: What to back up, which is everything by default.
    """

    name: Name = "daily"
    cron: Annotated[str, r"(?:\S+ +){4}\S+|@\w+(?: \w+)?", "five fields such as '0 3 * * *'"] = "0 3 * * *"
    keep: Annotated[str, r"(?:\d+[hm])+", "hours or minutes, such as '720h'"] = "720h"
    namespaces: Sequence[str] = ("*",)


class Velero(ChartAddon):
    """Installs Velero, which backs up the cluster's objects and volumes, with a location and a daily schedule.

    Example::

        location = S3Location(bucket="acme-backups", prefix="prod")
        Velero(stack, "backups", cluster=cluster, location=location, identity=CloudIdentity.pod_identity())

    Args:
        location: An ``S3Location``, or a dict with the ``spec`` of a BackupStorageLocation for AWS, GCP or Azure.
        schedules: Each is a ``BackupSchedule``, or a dict with the ``metadata`` and ``spec`` of a Schedule.
        file_system_backups: Copy the files of each volume to the location, with an agent on every node. That is the
            default, except on an EKS cluster with a location in Amazon S3, where Velero takes EBS snapshots.
        kms_key_arns: Keys of your own that encrypt the volumes or the bucket. Its role needs them for a restore.
        options: The ``ChartOptions``, such as ``cluster``, ``version`` and ``values``.
    """

    CHART = HelmChart.repository("https://vmware-tanzu.github.io/helm-charts", "velero")
    VERSION = "12.1.0"
    NAMESPACE = "velero"
    POD_SECURITY = "baseline"
    IMAGES = {"image.repository": "velero/velero"}
    PULL_SECRETS = "image.imagePullSecrets"
    PULL_SECRETS_ARE_NAMES = True
    RESOURCES = "resources"
    PODS = ("",)
    SERVICE_ACCOUNT = ServiceAccountValues(
        name="serviceAccount.server.name", annotations="serviceAccount.server.annotations", default_name="velero-server"
    )

    @checked
    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        location: S3Location | Mapping[str, Any],
        schedules: Sequence[BackupSchedule | Mapping[str, Any]] = (BackupSchedule(),),
        file_system_backups: bool | None = None,
        kms_key_arns: Sequence[Annotated[str, r"arn:\S+:key/\S+", "the ARN of a KMS key"]] = (),
        **options: Unpack[ChartOptions],
    ) -> None:
        super().__init__(scope, id, **options)
        self.claim("Velero")
        s3 = self._checked(location) if isinstance(location, S3Location) else None
        spec = _location_spec(s3) if s3 else dict(location.get("spec", {}) if isinstance(location, Mapping) else {})
        if (provider := str(spec.get("provider")).removeprefix("velero.io/")) not in _PLUGINS:
            raise ConfigError(f"{self.node.path}: the location's spec.provider is {provider}; use aws, gcp or azure.")
        eks = options["cluster"].eks
        takes_snapshots = eks is not None and s3 is not None and s3.endpoint is None
        copies_files = not takes_snapshots if file_system_backups is None else file_system_backups
        secrets = [_credentials(s3, f"{self.release_name}-credentials")] if s3 and s3.access_key_id else []
        image = f"velero/velero-plugin-for-{_PLUGINS[provider]}:{_PLUGIN_VERSION}"
        plugin = {
            "name": f"plugin-for-{provider}",
            "image": f"{(options.get('registry') or 'docker.io').rstrip('/')}/{image}",
            "volumeMounts": [{"name": "plugins", "mountPath": "/target"}],
        }
        values = {
            "initContainers": [plugin],
            "credentials.useSecret": bool(secrets),
            "credentials.existingSecret": secrets[0]["metadata"]["name"] if secrets else None,
            # The add-on applies the CRDs and the locations itself, so that both outlast the release.
            "upgradeCRDs": False,
            "backupsEnabled": False,
            "snapshotsEnabled": False,
            "configuration.backupStorageLocation": [],
            "deployNodeAgent": copies_files,
            # A backup fails if a node with a volume has no agent.
            "nodeAgent.tolerations": [{"operator": "Exists"}],
            "configuration.defaultVolumesToFsBackup": copies_files,
        }
        objects = [self._object("BackupStorageLocation", {"spec": {"default": True, **spec}})]
        if eks and takes_snapshots:
            # The volumes are in the cluster's region, wherever the bucket is.
            snapshots = {"provider": "aws", "config": {"region": eks.region}}
            objects.append(self._object("VolumeSnapshotLocation", {"spec": snapshots}))
        self.install(
            values,
            aws_policy=self._policy(s3, kms_key_arns) if s3 and self.makes_role else None,
            needs=secrets,
            objects=[*objects, *(self._object("Schedule", _schedule_fields(item)) for item in schedules)],
            pod_security="privileged" if copies_files else None,
        )

    def _checked(self, location: S3Location) -> S3Location:
        if (location.access_key_id is None) != (location.secret_access_key is None):
            raise ConfigError(f"{self.node.path}: access_key_id and secret_access_key go together; pass both.")
        if location.access_key_id is None:
            self.require_identity()
        if location.region or location.endpoint:
            # The plugin asks for a region even where the store has none.
            return replace(location, region=location.region or "us-east-1")
        return replace(location, region=self.require_eks("a location with no region").region)

    def _object(self, kind: str, fields: Mapping[str, Any]) -> dict[str, Any]:
        metadata = {"name": "default", "namespace": self.namespace, **fields.get("metadata", {})}
        return {"apiVersion": "velero.io/v1", "kind": kind, **fields, "metadata": metadata}

    def _policy(self, location: S3Location, keys: Sequence[str]) -> dict[str, object]:
        bucket = self.require_eks("CloudIdentity.pod_identity").arn("s3", location.bucket, region="")
        return {
            "attach_velero_policy": True,
            "velero_kms_arns": list(keys),
            "velero_s3_bucket_arns": [bucket],
            "velero_s3_bucket_path_arns": ["/".join(filter(None, (bucket, location.prefix, "*")))],
        }


def _location_spec(location: S3Location) -> dict[str, Any]:
    # Few stores but Amazon's take the checksums that the plugin would send.
    elsewhere = {"s3Url": location.endpoint, "s3ForcePathStyle": "true", "checksumAlgorithm": ""}
    return {
        "provider": "aws",
        "objectStorage": {"bucket": location.bucket, **({"prefix": location.prefix} if location.prefix else {})},
        "config": {"region": location.region, **(elsewhere if location.endpoint else {})},
    }


def _credentials(location: S3Location, name: str) -> dict[str, Any]:
    key = location.secret_access_key
    start = f"[default]\naws_access_key_id={location.access_key_id}\naws_secret_access_key="
    file = WriteOnly(f"{start}{key.value}\n", key.revision) if isinstance(key, WriteOnly) else f"{start}{key}\n"
    return {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": {"cloud": file}}


def _schedule_fields(schedule: BackupSchedule | Mapping[str, Any]) -> Mapping[str, Any]:
    if not isinstance(schedule, BackupSchedule):
        return schedule
    template = {"ttl": schedule.keep, "includedNamespaces": list(schedule.namespaces)}
    return {
        # A schedule that has left the app must stop. It does not own its backups, so they stay.
        "metadata": {"name": schedule.name, "annotations": {"kube-addons/removal": "destroy"}},
        "spec": {"schedule": schedule.cron, "useOwnerReferencesInBackup": False, "template": template},
    }
