"""Bindings for the few blocks of the AWS provider that the library needs. Its prebuilt package is slow to import."""

from dataclasses import dataclass

from .arguments import DataSource, Resource
from .values import Value

SOURCE = "hashicorp/aws"


@dataclass(frozen=True, kw_only=True)
class DataPartition(DataSource):
    TYPE = "aws_partition"


@dataclass(frozen=True, kw_only=True)
class DataEksCluster(DataSource):
    TYPE = "aws_eks_cluster"
    name: Value
    region: Value


@dataclass(frozen=True, kw_only=True)
class PodIdentityAssociation(Resource):
    TYPE = "aws_eks_pod_identity_association"
    region: Value
    cluster_name: Value
    namespace: Value
    service_account: Value
    role_arn: Value


@dataclass(frozen=True, kw_only=True)
class Sleep(Resource):
    """This one is of the time provider, which takes no settings."""

    TYPE = "time_sleep"
    create_duration: Value
    triggers: Value
