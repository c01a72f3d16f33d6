"""Config Sync on GKE, through the cluster's DNS endpoint. Needs Application Default Credentials."""

from cdktf import App, TerraformStack

from kube_addons import Cluster, ConfigSync, GitAuth

app = App()
stack = TerraformStack(app, "gke")
cluster = Cluster.from_gke(stack, "cluster", project="acme-prod", location="europe-west1", name="prod", endpoint="dns")
ConfigSync(
    stack,
    "config-sync",
    cluster=cluster,
    image="europe-docker.pkg.dev/acme-prod/config/clusters:prod",
    auth=GitAuth.gcp_service_account("config-sync@acme-prod.iam.gserviceaccount.com"),
)
app.synth()
