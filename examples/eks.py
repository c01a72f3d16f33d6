"""Calico's network policy and Flux on EKS. The providers get their token from the AWS CLI."""

from cdktf import App, Fn, TerraformStack, TerraformVariable

from kube_addons import Calico, Cluster, ExecPlugin, Flux, GitHubRepository

app = App()
stack = TerraformStack(app, "eks")
endpoint = TerraformVariable(stack, "endpoint", type="string")
authority = TerraformVariable(stack, "certificate_authority", type="string", description="In base64, as EKS gives it")
cluster = Cluster.from_credentials(
    stack,
    "cluster",
    host=endpoint.string_value,
    ca_certificate=Fn.base64decode(authority.string_value),
    exec=ExecPlugin(command="aws", args=["eks", "get-token", "--cluster-name", "prod"], env={"AWS_PROFILE": "prod"}),
)
calico = Calico(stack, "calico", cluster=cluster, kubernetes_provider="EKS", cni="AmazonVPC")
Flux(stack, "flux", cluster=cluster, repository=GitHubRepository(owner="acme", name="gitops"), depends_on=[calico])
app.synth()
