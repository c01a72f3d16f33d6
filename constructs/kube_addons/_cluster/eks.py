"""What the add-ons know of an EKS cluster."""

from dataclasses import dataclass
from functools import cached_property

from kube_addons_providers import aws
from kube_addons_providers.framework import TerraformProvider, TerraformStack

from .._terraform.blocks import Blocks, reference
from .._terraform.expressions import Expr, fn, literal
from .._terraform.model import Draft
from .._terraform.specs import Dependencies
from .._terraform.templates import template


class Eks:
    """The facts of a cluster from ``Cluster.from_eks``, as ``cluster.eks`` gives them. Each may be a Terraform value.

    Example::

        bucket_arn = cluster.eks.arn("s3", "backups", region="")
    """

    name: str
    """The cluster's name in AWS."""
    region: str
    """The cluster's region."""

    @property
    def vpc_id(self) -> str:
        """The id of the cluster's VPC."""
        raise NotImplementedError

    @property
    def name_once_ready(self) -> str:
        """The name, for a module's input. What reads it waits for the cluster's ``depends_on``."""
        raise NotImplementedError

    def arn(self, service: str, resource: str, *, region: str | None = None, account: str = "") -> str:
        """The ARN of a ``resource`` of that ``service`` and ``account`` in the cluster's partition. By default its
        ``region`` is the cluster's; pass "" for none.
        """
        raise NotImplementedError


class EksCluster(Eks):
    """Each data source is declared only when something reads it."""

    def __init__(
        self,
        blocks: Blocks,
        name: str,
        region: str,
        vpc_id: str | None,
        provider: TerraformProvider | None,
        after: Dependencies,
    ) -> None:
        self._blocks, self._vpc_id, self._after = blocks, vpc_id, after
        self.name, self.region, self.provider = name, region, provider
        if provider is None:
            blocks.model.parts.of(_DefaultProvider, blocks.stack, region)

    @cached_property
    def lookup(self) -> Expr:
        arguments = aws.DataEksCluster(name=template(self.name), region=template(self.region))
        return reference(self._blocks.declare("eks", arguments, provider=self.provider, depends_on=self._after))

    @cached_property
    def vpc_id(self) -> str:
        return self._vpc_id or self._token("vpc_id", self.lookup.attr("vpc_config[0].vpc_id"))

    @cached_property
    def name_once_ready(self) -> str:
        # A depends_on on the module itself would put off its data sources, and have Terraform replace its policies.
        self._blocks.barrier("dependencies", self._after)
        ready = self._blocks.planned("dependencies")
        return self._token("name", literal([self._blocks.expression(self.name), fn.tostring(ready)]).at(0))

    def arn(self, service: str, resource: str, *, region: str | None = None, account: str = "") -> str:
        return f"arn:{self._partition}:{service}:{self.region if region is None else region}:{account}:{resource}"

    @cached_property
    def _partition(self) -> str:
        found = self._blocks.declare("partition", aws.DataPartition(), provider=self.provider)
        return self._token("partition", reference(found).attr("partition"))

    def _token(self, id: str, value: Expr) -> str:
        return self._blocks.token(self._blocks.local(id, value))


@dataclass(frozen=True)
class _DefaultProvider:
    """The AWS provider of a stack that has none. It outlasts the add-ons, as Terraform needs it to delete a role."""

    stack: TerraformStack
    region: str

    def finish(self, draft: Draft) -> None:
        users = [provider for provider in self.stack.all_providers() if provider.terraform_resource_type == "aws"]
        if all(provider.alias is not None for provider in users):
            draft.append(("provider", "aws"), {"region": template(self.region).to_json()})
        if not users:
            draft.put(("terraform", "required_providers", "aws"), {"source": aws.SOURCE})
