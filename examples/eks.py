"""An EKS cluster, its IAM roles, and its add-ons, in one stack. `kube-addons rehearse` runs it with no AWS account."""

from cdktf import App, Fn, TerraformHclModule, TerraformStack, TerraformVariable

from kube_addons import (
    Calico,
    CloudIdentity,
    Cluster,
    ControllerSettings,
    DnsProvider,
    ExecPlugin,
    ExternalDns,
    Flux,
    FluxInstall,
    GitHubRepository,
)

NAME, REGION = "prod", "eu-west-1"

app = App()
stack = TerraformStack(app, "eks")
# The modules need no bindings. With the package cdktf-cdktf-provider-aws, use its AwsProvider here.
stack.add_override("provider.aws", [{"region": REGION}])
eks = TerraformHclModule(
    stack,
    "eks",
    source="terraform-aws-modules/eks/aws",
    version="~> 21.0",
    variables={
        "name": NAME,
        "kubernetes_version": "1.34",
        "vpc_id": TerraformVariable(stack, "vpc_id", type="string").string_value,
        "subnet_ids": TerraformVariable(stack, "subnet_ids", type="list(string)").list_value,
        "endpoint_public_access": True,
        "enable_cluster_creator_admin_permissions": True,
        "addons": {"vpc-cni": {"before_compute": True}, "kube-proxy": {}, "coredns": {}},
        "eks_managed_node_groups": {"default": {"instance_types": ["m6i.large"], "min_size": 2, "desired_size": 2}},
    },
)


def role_for(id: str, service_account: str, **permissions: object) -> str:
    """An IAM role that one service account of the cluster may assume. It gives the role's ARN."""
    trusted = {"provider_arn": eks.get_string("oidc_provider_arn"), "namespace_service_accounts": [service_account]}
    role = TerraformHclModule(
        stack,
        id,
        source="terraform-aws-modules/iam/aws//modules/iam-role-for-service-accounts",
        version="~> 6.0",
        variables={"name": f"{NAME}-{id}", "oidc_providers": {"cluster": trusted}, **permissions},
    )
    return role.get_string("arn")


zones = ["arn:aws:route53:::hostedzone/*"]
dns_role = role_for(
    "dns-role", "external-dns:external-dns", attach_external_dns_policy=True, external_dns_hosted_zone_arns=zones
)
read_images = {"ecr": "arn:aws:iam::aws:policy/AmazonEC2ContainerRegistryReadOnly"}
flux_role = role_for("flux-role", "flux-system:source-controller", policies=read_images)

cluster = Cluster.from_credentials(
    stack,
    "cluster",
    host=eks.get_string("cluster_endpoint"),
    ca_certificate=Fn.base64decode(eks.get_string("cluster_certificate_authority_data")),
    exec=ExecPlugin(command="aws", args=["eks", "get-token", "--cluster-name", NAME, "--region", REGION]),
)
calico = Calico(stack, "calico", cluster=cluster, kubernetes_provider="EKS", cni="AmazonVPC", depends_on=[eks])
ExternalDns(
    stack,
    "dns",
    cluster=cluster,
    provider=DnsProvider.route53(),
    identity=CloudIdentity.eks(dns_role),
    depends_on=[calico],
)
pulls_from_ecr = ControllerSettings(service_account_annotations={"eks.amazonaws.com/role-arn": flux_role})
Flux(
    stack,
    "flux",
    cluster=cluster,
    repository=GitHubRepository(owner="acme", name="gitops"),
    install=FluxInstall(controllers={"source-controller": pulls_from_ecr}),
    variables={"CLUSTER_NAME": NAME, "OIDC_PROVIDER_ARN": eks.get_string("oidc_provider_arn")},
    wait_for_sync=True,
    depends_on=[calico],
)
app.synth()
