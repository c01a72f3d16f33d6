"""The real AWS provider and IAM modules, and stand-ins for the few calls that the tests have them make."""

import base64
import itertools
import json
import shutil
from contextlib import contextmanager

from kube_addons.sandbox._http import Response, serving

from . import samples
from .small_toolchain import ensure_programs

VERSION = "6.46.0"
MODULES = {
    ("terraform-aws-modules/eks-pod-identity/aws", "2.8.1"): "eks-pod-identity-2.8.1",
    ("terraform-aws-modules/eks/aws//modules/karpenter", "21.19.0"): "eks-karpenter-21.19.0",
}
_CALLER = b"""<GetCallerIdentityResponse><GetCallerIdentityResult><Account>123456789012</Account>
<Arn>arn:aws:iam::123456789012:user/test</Arn><UserId>TEST</UserId></GetCallerIdentityResult></GetCallerIdentityResponse>"""


def ensure_aws_provider():
    """The folder that has it as Terraform's mirrors do."""
    return (
        ensure_programs(
            [f"terraform-provider-aws={VERSION}", "terraform-provider-time"], "terraform-provider-aws"
        ).parent
        / "conda/plugins"
    )


def with_real_modules(configuration, folder):
    for module in configuration["module"].values():
        name = MODULES[module["source"], module.pop("version")]
        if not (folder / name).exists():
            shutil.copytree(samples.shared(f"upstream/modules/{name}"), folder / name)
        module["source"] = f"./{name}"
    return configuration


def with_stand_in_role(configuration, folder):
    """Puts a module in place of the role's. Its ARN would be another one if Terraform made the module anew."""
    for module in configuration["module"].values():
        module.pop("version")
        inputs = module.keys() - {"//", "source", "providers", "depends_on"}
        arn = "arn:aws:iam::123456789012:role/${terraform_data.role.id}"
        stand_in = {
            "terraform": {"required_providers": {"aws": {"source": "hashicorp/aws"}}},
            "variable": {name: {} for name in inputs},
            "resource": {"terraform_data": {"role": {}}},
            "output": {"iam_role_arn": {"value": arn}},
        }
        (folder / "role").mkdir(exist_ok=True)
        (folder / "role/main.tf.json").write_text(json.dumps(stand_in))
        module["source"] = "./role"
    return configuration


def credential_of(rig):
    """What an exec plugin prints to sign in to the sandbox's cluster."""
    status = {"token": rig.cluster.system_api.token}
    return json.dumps(
        {"apiVersion": "client.authentication.k8s.io/v1beta1", "kind": "ExecCredential", "status": status}
    )


@contextmanager
def on_aws(rig):
    """Has the rig's workspace find the provider, and the provider find the sandbox's cluster as any EKS cluster.

    Gives the Pod Identity associations that Terraform makes, by their ids.
    """
    api = rig.cluster.system_api
    cluster = {
        "name": "prod",
        "endpoint": f"https://127.0.0.1:{api.port}",
        "certificateAuthority": {"data": base64.b64encode(api.ca_certificate.encode()).decode()},
        "resourcesVpcConfig": {"vpcId": "vpc-0f00"},
        "createdAt": 0,
    }

    associations, numbers = {}, itertools.count()

    def handle(request):
        if "/pod-identity-associations" not in request.path:
            return Response(200, {"cluster": cluster} if request.path.startswith("/clusters/") else _CALLER)
        id = request.path.partition("/pod-identity-associations")[2].strip("/") or f"a-{next(numbers)}"
        if request.method == "POST":
            named = {
                "associationId": id,
                "associationArn": f"arn:aws:eks:eu-west-1:123456789012:podidentityassociation/{id}",
            }
            associations[id] = {**associations.get(id, {}), **json.loads(request.body), **named, "clusterName": "prod"}
        return Response(
            200, {"association": (associations.pop if request.method == "DELETE" else associations.get)(id)}
        )

    environment = rig.workspace.environment
    settings = rig.sandbox.new_folder("aws") / "terraform.rc"
    mirror = f"filesystem_mirror {{\n path = {json.dumps(str(ensure_aws_provider()))}\n}}\n"
    with open(environment["TF_CLI_CONFIG_FILE"]) as own:
        settings.write_text(own.read().replace("provider_installation {\n", "provider_installation {\n" + mirror))
    with serving(handle) as url:
        environment |= {
            "TF_CLI_CONFIG_FILE": str(settings),
            "AWS_ENDPOINT_URL": url,
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        yield associations
