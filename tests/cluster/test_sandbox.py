"""The sandbox itself: its command, its processes, and what the stand-ins refuse."""

import base64
import http.client
import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from kube_addons.sandbox import _file_mirror
from kube_addons.sandbox._controllers import HOLD_ANNOTATION
from kube_addons.sandbox._file_mirror import FileMirror
from kube_addons.sandbox._git_host import GitHost
from kube_addons.sandbox._http import Response, serving

from ..support import charts, samples
from ..support.apps import PROJECT
from ..support.commands import kube_addons
from ..support.marks import extra, extra_case
from ..support.registry import oci_registry
from ..support.rig import Clone, eventually
from ..support.terraform import FASTER

COMMAND = [str(Path(sys.executable).with_name("kube-addons")), "sandbox", "--offline"]


def processes_in(folder):
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        with suppress(OSError):
            if os.readlink(link).startswith(str(folder)):
                found.append(link.parent.name)
    return found


@extra
@pytest.mark.long
def test_the_demo_passes(tmp_path):
    """`make test` has each of its steps in the tests of Argo CD."""
    result = kube_addons(
        "sandbox", "--offline", "--", "python", PROJECT / "demo.py", cwd=tmp_path, env=os.environ | FASTER
    )
    assert result.returncode == 0, result.stderr
    for expected in (
        "Application argocd/root: ready at ",
        "= ConfigMap settings",
        "Application argocd/addon-shop: ready at ",
        "has the same UID",
        "configmap/settings condition met",
    ):
        assert expected in result.stdout


@pytest.mark.parametrize("ending", ["exit", "SIGINT", extra_case("SIGTERM"), "SIGKILL", "SIGTERM while starting"])
def test_no_process_is_left_behind(tmp_path, ending):
    stray = "" if ending == "SIGKILL" else "setsid sleep 1000 >/dev/null 2>&1 &"
    script = f"{stray} kubectl --cache-dir= get namespace default -o name; "
    script += f'test -z "$KUBE_TOKEN" && {"exit 7" if ending == "exit" else "exec sleep 1000"}'
    environment = {**os.environ, "TMPDIR": str(tmp_path), "KUBE_TOKEN": "ambient"}
    with subprocess.Popen(
        [*COMMAND, "--", "sh", "-c", script], cwd=tmp_path, env=environment, stdout=subprocess.PIPE, text=True
    ) as process:
        if ending.endswith("starting"):
            eventually(lambda: len(processes_in(tmp_path)) >= 3)
        else:
            assert process.stdout.readline() == "namespace/default\n"
        number = 0 if ending == "exit" else signal.Signals[ending.split()[0]]
        if number:
            process.send_signal(number)
        assert process.wait() == {0: 7, signal.SIGKILL: -number}.get(number, 128 + number)
    if ending == "SIGKILL":
        eventually(lambda: not processes_in(tmp_path))
    else:
        assert (processes_in(tmp_path), list(tmp_path.iterdir())) == ([], [])


def test_with_no_command_it_prints_its_environment_and_listens_on_loopback_alone(tmp_path):
    with subprocess.Popen(
        COMMAND, cwd=tmp_path, env={**os.environ, "TMPDIR": str(tmp_path)}, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            exports = "".join(iter(process.stdout.readline, "# The sandbox is up. Press Ctrl-C to stop it.\n"))
            script = f"export HOME={tmp_path}\n{exports}echo $GITHUB_OWNER; kubectl get --raw /readyz; "
            script += "kubectl --token=wrong get --raw /readyz"
            result = subprocess.run(["sh", "-c", script], capture_output=True, text=True)
            assert result.stdout == "acme\nok"
            assert "logged in" in result.stderr
            sockets = set()
            for link in (link for pid in processes_in(tmp_path) for link in Path(f"/proc/{pid}/fd").iterdir()):
                with suppress(OSError):
                    sockets.add(os.readlink(link))
            rows = [
                line.split()
                for name in ("tcp", "tcp6")
                if Path(f"/proc/net/{name}").exists()
                for line in Path(f"/proc/net/{name}").read_text().splitlines()[1:]
            ]
            assert {row[1].partition(":")[0] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in sockets} == {
                "0100007F"
            }
        finally:
            process.terminate()


def test_the_github_stand_in_refuses_what_github_refuses(tmp_path):
    with ExitStack() as cleanup:
        host = GitHost(tmp_path / "github", cleanup)
        repository, _ = host.create("gitops"), host.create("other")

        def call(method, path, token=host.token, **body):
            with closing(http.client.HTTPConnection(urlsplit(host.github_url).netloc)) as connection:
                connection.request(
                    method, f"/api/v3/repos/acme/{path}", json.dumps(body), {"Authorization": f"Bearer {token}"}
                )
                return connection.getresponse().status

        file = {"message": "Edit", "content": base64.b64encode(b"new").decode()}
        blob, key = repository.resolve("main:README.md"), samples.ssh_key_pair()[1]
        assert call("GET", "gitops", token="wrong") == 401
        assert call("PUT", "gitops/contents/README.md", **file) == 422
        assert call("PUT", "gitops/contents/README.md", **file, sha=blob) == 200
        assert call("PUT", "gitops/contents/README.md", **file, sha=blob) == 409
        assert call("PUT", "gitops/contents/new.md", **file, branch="missing") == 404
        assert call("DELETE", "gitops/git/refs/heads/main") == 422
        assert [call("POST", f"{name}/keys", key=key) for name in ("gitops", "other")] == [201, 422]
        assert call("POST", "gitops/keys", key="-----BEGIN PUBLIC KEY-----") == 422
        assert call("PATCH", "gitops", archived=True) == 200
        assert call("PUT", "gitops/contents/new.md", **file) == 403
        assert repository.read("main", "README.md") == "new"


def test_the_gitlab_stand_in_refuses_what_gitlab_refuses(services):
    host = services.git
    repository = host.create("gitops", "acme/sub")

    def call(method, path, token=host.token, **body):
        with closing(http.client.HTTPConnection(urlsplit(host.gitlab_url).netloc)) as connection:
            connection.request(
                method, f"/api/v4/projects/acme%2Fsub%2Fgitops{path}", json.dumps(body), {"Private-Token": token}
            )
            response = connection.getresponse()
            return response.status, json.loads(response.read())

    readme, new = "/repository/files/README.md", "/repository/files/docs%2Fnew.md"
    edit, stale = {"branch": "main", "commit_message": "Edit", "content": "new"}, repository.head("main")
    assert call("GET", "", token="wrong")[0] == 401
    assert call("POST", readme, **edit) == (400, {"message": "A file with this name already exists"})
    assert call("PUT", new, **edit) == (400, {"message": "A file with this name doesn't exist"})
    assert call("PUT", readme, **edit, last_commit_id=stale)[0] == 200
    assert "has changed since" in call("PUT", readme, **edit, last_commit_id=stale)[1]["message"]
    assert "when you are on a branch" in call("POST", new, **edit | {"branch": "prod"})[1]["message"]
    assert call("POST", new, **edit | {"branch": "prod"}, start_branch="main")[0] == 201
    assert "already exists" in call("PUT", new, **edit | {"branch": "prod"}, start_branch="main")[1]["message"]
    assert call("GET", "/repository/tree?ref=main&path=docs")[0] == 404

    def push(branch, can_push):
        private, public = samples.ssh_key_pair()
        added = [call("POST", "/deploy_keys", title="A key", key=public, can_push=can_push) for _ in range(2)]
        assert added[0] == added[1]
        clone = Clone(services.new_folder("clone"), {"identity": private, "known_hosts": host.known_hosts})
        assert clone.git("clone", "-b", branch, f"ssh://git@{host.ssh_host}/acme/sub/gitops.git", ".").returncode == 0
        return clone.push_a_commit()

    repository.protected_branches.add("main")
    assert "not allowed to push" in call("POST", new, **edit)[1]["message"]
    assert "read only" in push("prod", can_push=False).stderr
    assert "remote rejected" in push("main", can_push=True).stderr
    assert push("prod", can_push=True).returncode == 0
    assert call("POST", "/archive")[0] == 201
    assert call("PUT", new, **edit | {"branch": "prod"})[0] == 403
    assert {name for name in services.environment if "GITLAB" in name} == {
        f"GITLAB_{name}" for name in ("BASE_URL", "TOKEN", "SSH_HOST", "KNOWN_HOSTS")
    }


def test_the_file_mirror_downloads_only_when_asked_and_only_from_public_upstreams(toolchain, tmp_path, monkeypatch):
    asked = []
    with ExitStack() as cleanup:
        upstream = cleanup.enter_context(
            serving(lambda request: asked.append(request.path) or Response(200, b"upstream"))
        )
        monkeypatch.setattr(_file_mirror, "UPSTREAMS", {"public.example": upstream})
        (tmp_path / "mirror").mkdir()
        (tmp_path / "outside").write_text("not for serving")
        offline, online = (FileMirror(toolchain, [tmp_path / "mirror"], flag, cleanup) for flag in (False, True))
        assert [offline.read("public.example/a"), online.read("private.example/b"), online.read("../outside")] == [
            None
        ] * 3
        assert (online.read("public.example/c"), asked) == (b"upstream", ["/c"])
        assert b"# Flux Version: v2.8.3" in offline.read(
            "github.com/fluxcd/flux2/releases/download/v2.8.3/install.yaml"
        )
        offline.read("github.com/fluxcd/flux2/releases/download/v2.9.4/install.yaml")
        assert offline.notes[-1] == "The CRDs of Flux v2.8.8 stood in for those of v2.9.4."


def test_the_file_mirror_pulls_a_chart_from_a_public_registry_once(toolchain, tmp_path, monkeypatch):
    chart = charts.archive("shop", "v1.2.3", {})
    with ExitStack() as cleanup:
        address, asked = cleanup.enter_context(oci_registry("charts/shop", "v1.2.3", chart))
        monkeypatch.setattr(_file_mirror, "REGISTRIES", {"public.example": f"oci://{address}"})
        monkeypatch.setattr(_file_mirror, "UPSTREAMS", {})
        offline, online = (FileMirror(toolchain, [tmp_path / "mirror"], flag, cleanup) for flag in (False, True))
        path = "charts/shop-v1.2.3.tgz"
        assert [offline.read(f"public.example/{path}"), online.read(f"private.example/{path}")] == [None, None]
        assert asked == []

        online.pull("oci://public.example/charts/shop", "v1.2.3")
        count = len(asked)
        assert json.loads(online.read("public.example/charts/index.yaml"))["entries"]["shop"][0]["version"] == "v1.2.3"
        assert (online.read(f"public.example/{path}"), len(asked)) == (chart, count)
        assert online.read("public.example/charts/shop-9.9.9.tgz") is None
        assert online.notes[-2].startswith(f"Could not download oci://{address}/charts/shop 9.9.9")


def test_a_load_balancer_gets_an_address_and_a_claim_a_volume_unless_they_are_held(rig):
    def claim(name, **spec):
        return samples.thing("v1", "PersistentVolumeClaim", name, spec=charts.CLAIM | spec)

    held = [samples.load_balancer("held"), claim("held")]
    rig.apply_as("test", *(charts.annotated(item, {HOLD_ANNOTATION: "true"}) for item in held))
    rig.apply_as("test", samples.load_balancer("web"), claim("data", storageClassName="fast"))
    eventually(lambda: rig.get("pvc", "data", "default")["status"]["phase"] == "Bound")
    address = eventually(lambda: rig.get("service", "web", "default")["status"]["loadBalancer"])
    assert address["ingress"][0]["ip"] == "192.0.2.1"
    assert rig.get("service", "held", "default")["status"]["loadBalancer"] == {}
    assert rig.get("pvc", "held", "default")["status"]["phase"] == "Pending"
