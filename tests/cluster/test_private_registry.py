"""A chart from a real registry that takes a password."""

import base64
import subprocess
from pathlib import Path

from ..support import charts
from ..support.commands import app_folder
from ..support.gitea import gitea
from ..support.marks import slow

PASSWORD = "a-long-marker"
APP = """
password = TerraformVariable(stack, "password", type="string", sensitive=True).string_value
chart = HelmChart.oci("oci://{host}/acme/shop", username="acme", password=password)
HelmRelease(stack, "shop", cluster=cluster, chart=chart, version="1.0.0", namespace="shop", values={{"a": 1}})
"""


@slow
def test_it_deploys_with_the_right_password_and_leaves_that_nowhere(rig, tmp_path):
    (archive := tmp_path / "shop-1.0.0.tgz").write_bytes(
        charts.archive("shop", "1.0.0", {"templates/a.yaml": charts.RECEIVED})
    )
    server, project = rig.sandbox.new_folder("gitea"), rig.sandbox.new_folder("project")
    environment = {
        **rig.workspace.environment,
        "KUBE_ADDONS_CACHE": str(project / "cache"),
        "TF_VAR_password": PASSWORD,
    }
    del environment["KUBE_ADDONS_MIRROR"]

    def synth(**variables):
        options = {"cwd": project, "env": environment | variables, "capture_output": True, "text": True}
        return subprocess.run(["python", "main.py"], **options)

    with gitea(server, "acme", PASSWORD, environment) as host:
        own = f"--registry-config={tmp_path}/logins.json"
        rig.sandbox.run("helm", "registry", "login", host, "-u", "acme", "-p", PASSWORD, "--insecure", own)
        rig.sandbox.run("helm", "push", archive, f"oci://{host}/acme", "--plain-http", own)
        app_folder(project, APP.format(host=host))
        assert "HTTP 401" in synth(TF_VAR_password="wrong").stderr
        assert (result := synth()).returncode == 0, result.stderr
    rig.load_folder(project / "cdktf.out/stacks/test").environment["TF_VAR_password"] = PASSWORD
    rig.workspace.apply()
    assert charts.Chart(rig).received() == {"a": 1}

    forms = (PASSWORD.encode(), base64.b64encode(f"acme:{PASSWORD}".encode()))
    files = [file for folder in (project, Path(environment["HOME"])) for file in folder.rglob("*") if file.is_file()]
    contents = {**{file: file.read_bytes() for file in files}, "the state": rig.state().encode()}
    assert [name for name, content in contents.items() if any(form in content for form in forms)] == []
