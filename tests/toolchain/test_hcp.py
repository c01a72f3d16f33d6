"""`diff` on a stack whose workspace runs its plans in HCP Terraform. The server is a stand-in for its API."""

import json

import pytest

from kube_addons.sandbox._http import Response, serving

from ..support.commands import in_process

PLACE = {"hostname": "terraform.example.com", "organization": "acme", "token": "a", "workspaces": {"name": "prod"}}
WORKSPACE = {"name": "prod", "execution-mode": "remote", "operations": True, "permissions": {"can-queue-run": True}}
ANSWERS = {
    "ping": {},
    "organizations/acme/entitlement-set": {"type": "entitlement-sets", "id": "a", "attributes": {"operations": True}},
    "organizations/acme/workspaces/prod": {
        "type": "workspaces",
        "id": "ws-a",
        "attributes": {**WORKSPACE, "terraform-version": "latest"},
    },
    "organizations/acme/workspaces": [{"type": "workspaces", "id": "ws-a", "attributes": WORKSPACE}],
}


@pytest.mark.parametrize("settings", [{"cloud": PLACE}, {"backend": {"remote": PLACE}}], ids=["cloud", "remote"])
def test_it_plans_on_this_machine_and_starts_no_run(offline_workspace, tmp_path, settings):
    methods = set()

    def handle(request):
        methods.add(request.method)
        answer = ANSWERS.get(request.path.removeprefix("/api/v2/"))
        return Response(404 if answer is None else 200, {"data": answer}, {"TFP-API-Version": "2.6"})

    stack = {"terraform": settings, "resource": {"terraform_data": {"a": {}}}}
    (offline_workspace.folder / "cdk.tf.json").write_text(json.dumps(stack))
    with serving(handle) as url:
        services = ", ".join(f'"{name}" = "{url}/api/v2/"' for name in ("tfe.v2", "tfe.v2.1", "state.v2"))
        (tmp_path / "terraform.rc").write_text(f'host "{PLACE["hostname"]}" {{\n  services = {{ {services} }}\n}}\n')
        environment = {**offline_workspace.environment, "TF_CLI_CONFIG_FILE": str(tmp_path / "terraform.rc")}
        result = in_process("diff", offline_workspace.folder, env=environment)
    assert (result.returncode, methods) == (0, {"GET"}), result.stderr
    assert ("1 created" in result.stdout, "runs on this machine" in result.stderr) == (True, True)
