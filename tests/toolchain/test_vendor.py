"""`kube-addons vendor`, with real Helm, against servers on loopback."""

import base64
import json
import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from kube_addons import ConfigError
from kube_addons._kube.vendored.lock import Upstream, sha256_of
from kube_addons.sandbox._file_mirror import FileMirror
from kube_addons.sandbox._http import Response, serving

from ..support import charts, samples
from ..support.apps import JSII_CACHE
from ..support.commands import app_folder, in_process, synth_project
from ..support.docs import assert_shown
from ..support.registry import oci_registry

URL = "https://example.com/v1/app.yaml"
MANIFEST = samples.dump([samples.workload("web")])
FROM_URL = "Manifests(stack, 'm', cluster=cluster, source=ManifestSource.url({!r}))"
POD = """
apiVersion: v1
kind: Pod
metadata: {name: shop}
spec:
  containers:
  - {name: a, image: "{{ .Values.registry }}/shop:{{ .Chart.Version }}", args: ["--solver-image=example.com/solver:2"]}
"""
CHART = charts.archive("shop", "1.0.0", {"templates/pod.yaml": POD, "values.yaml": {"registry": "example.com"}})


def release(chart, options=""):
    return f"HelmRelease(stack, 'shop', cluster=cluster, chart={chart}, version='1.0.0', namespace='shop', {options})"


class Project:
    def __init__(self, folder, toolchain, cleanup):
        self.folder, self.vendored = folder / "app", folder / "app/vendor/kube-addons"
        self.folder.mkdir()
        self.mirror = FileMirror(toolchain, [folder / "mirror"], False, cleanup)
        self.environment = {
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), toolchain.search_path]),
            "HOME": str(folder),
            **JSII_CACHE,
            "KUBE_ADDONS_MIRROR": self.mirror.url,
        }

    def write(self, *lines):
        app_folder(self.folder, "\n".join(lines))

    def run(self, *command, **environment):
        environment = self.environment | environment
        return subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, text=True)

    def vendor(self, *flags, status=0, as_a_program=False, **environment):
        """The command synthesizes the app twice, which is quick only where Node is running already."""
        if as_a_program:
            result = self.run("kube-addons", "vendor", *flags, **environment)
        else:
            result = in_process("vendor", *flags, cwd=self.folder, env=self.environment | environment)
        assert result.returncode == status, result.stderr
        return result

    def synth(self):
        """The stack, or the error."""
        try:
            return json.loads((synth_project(self.folder, **self.environment) / "stacks/test/cdk.tf.json").read_text())
        except ConfigError as error:
            return str(error)

    def files(self):
        own = (path for path in self.folder.rglob("*") if path.is_file() and "cdktf.out" not in path.parts)
        return {str(path.relative_to(self.folder)): path.read_bytes() for path in own if path.name != "main.py"}


@pytest.fixture
def project(toolchain, tmp_path):
    with ExitStack() as cleanup:
        yield Project(tmp_path, toolchain, cleanup)


def test_it_locks_each_kind_of_file_and_lists_the_images(project):
    for url in (URL, "https://storage.googleapis.com/bucket/more.yaml"):
        project.mirror.add(url, MANIFEST if url == URL else samples.dump([samples.config_map("a", image="a/b:1")]))
    project.mirror.add(f"{charts.REPOSITORY}/shop-1.0.0.tgz", CHART)
    values = "values=[{'registry': 'registry.example.com', 'unused': TerraformVariable(stack, 'a').string_value}]"
    project.write(
        FROM_URL.format(URL),
        "Manifests(stack, 'more', cluster=cluster, source=ManifestSource.gcs('gs://bucket/more.yaml'))",
        "Manifests(stack, 'off', cluster=cluster, source=ManifestSource.url('https://example.com/no'), enabled=False)",
        release(f"HelmChart.repository({charts.REPOSITORY!r}, 'shop')", values),
        "Flux(stack, 'flux', cluster=cluster, install=FluxInstall(components=['source-controller']))",
    )
    assert "is not vendored yet" in project.vendor("--check", status=1).stderr
    result = project.vendor("--images", as_a_program=True)
    assert_shown("vendor.md", "kube-addons vendor --images", result.stderr + result.stdout)
    assert {"example.com/app:1", "example.com/solver:2", "registry.example.com/shop:1.0.0"} < {*result.stdout.split()}
    locked = json.loads((project.vendored / "lock.json").read_text())["files"]
    assert {"url": URL, "sha256": sha256_of(MANIFEST.encode())} in locked
    assert {"url": f"{charts.REPOSITORY}/shop", "version": "1.0.0", "sha256": sha256_of(CHART)} in locked

    asked, before = len(project.mirror.requests), project.files()
    assert project.vendor("--check", "--images").stdout == result.stdout
    project.vendor()
    assert (len(project.mirror.requests), project.files()) == (asked, before)
    stack = project.synth()
    assert {*stack["data"]} <= {"helm_template", "kubernetes_resources"}
    # CDKTF's default backend names a path of this machine.
    del stack["terraform"]["backend"]
    assert [text for text in (str(project.folder), project.mirror.url, "vendoring") if text in json.dumps(stack)] == []


def test_a_change_of_the_app_the_copy_or_upstream_is_named(project):
    newer, copy = URL.replace("v1", "v2"), project.vendored / Upstream(URL).path
    project.mirror.add(URL, MANIFEST)
    project.mirror.add(newer, MANIFEST)
    project.write(FROM_URL.format(URL))
    project.vendor()
    copy.write_text(f"{MANIFEST}# edited\n")
    assert f"{copy} has the SHA-256 checksum" in project.synth()
    assert "has the SHA-256 checksum" in project.vendor("--check", status=1).stderr

    project.mirror.add(URL, f"{MANIFEST}# changed\n")
    assert "If you trust the change, pass --update" in project.vendor(status=1).stderr
    assert "It has changed" in project.vendor("--update").stderr
    assert copy.read_text().endswith("# changed\n")

    project.write(FROM_URL.format(newer))
    assert project.synth().endswith(f"test/m: {newer} is not vendored yet; run `kube-addons vendor`.")
    assert (f"no longer uses {URL}" in project.vendor().stderr, copy.exists()) == (True, True)
    (project.vendored / "README.md").write_text("mine")
    project.vendor("--prune")
    left = {name.removeprefix("vendor/kube-addons/") for name in project.files()}
    assert left == {"cdktf.json", ".gitattributes", "README.md", str(Upstream(newer).path), "lock.json"}


@pytest.mark.parametrize(
    ("content", "options", "complaint"),
    [
        (None, "", "z.yaml answered HTTP 404"),
        ("<html>Sign in</html>", "", "https://example.com/z.yaml:1"),
        (f"{MANIFEST}---\nkind: A\nkind: B\n", "", f"https://example.com/z.yaml:{len(MANIFEST.splitlines()) + 3}"),
        (samples.dump([samples.config_map("a")]), f"sha256='{'0' * 64}'", f", not {'0' * 64}"),
    ],
    ids=["missing", "html", "mistake", "checksum"],
)
def test_a_failure_leaves_the_project_as_it_was(project, content, options, complaint):
    project.mirror.add(URL, MANIFEST)
    project.write(FROM_URL.format(URL))
    project.vendor()
    before = project.files()
    project.mirror.add(URL, f"{MANIFEST}# changed\n")
    if content:
        project.mirror.add("https://example.com/z.yaml", content)
    source = f"ManifestSource.url('https://example.com/z.yaml', {options})"
    project.write(FROM_URL.format(URL), f"Manifests(stack, 'z', cluster=cluster, source={source})")
    assert complaint in project.vendor("--update", status=1).stderr
    assert project.files() == before


def test_credentials_come_from_variables_and_reach_only_their_own_host(project):
    seen, basic = {}, base64.b64encode(b"me:${var.a}marker").decode()
    entry = {"apiVersion": "v2", "name": "shop", "version": "1.0.0", "urls": ["shop.tgz"]}
    served = {
        "/index.yaml": json.dumps({"apiVersion": "v1", "entries": {"shop": [entry]}}).encode(),
        "/shop.tgz": CHART,
        "/shop.tgz.prov": b"signature",
        "/elsewhere": MANIFEST.encode(),
    }

    def handle(request):
        seen[request.path] = request.token
        if request.path in served:
            return Response(200, served[request.path])
        return Response(302, b"", {"Location": "/moved" if request.path == "/a.yaml" else f"{other}/elsewhere"})

    with serving(handle) as server, serving(handle) as other:
        source = f"ManifestSource.url('{server}/a.yaml', headers={{'Authorization': f'Bearer {{secret}}'}})"
        project.write(
            "secret = TerraformVariable(stack, 'secret', sensitive=True).string_value",
            f"Manifests(stack, 'm', cluster=cluster, source={source})",
            release(
                f"HelmChart.repository('{server}', 'shop', username='me', password='${{var.a}}' + secret)",
                "helm=HelmOptions(verify=True)",
            ),
        )
        assert "Set TF_VAR_secret, or pass --var" in project.vendor(status=1).stderr
        assert "No stack declares the variable secert" in project.vendor("--var=secert=marker", status=2).stderr
        result = project.vendor(TF_VAR_secret="marker")
    assert seen == {**dict.fromkeys(served, basic), "/a.yaml": "marker", "/moved": "marker", "/elsewhere": ""}
    assert "marker" not in result.stderr + str(project.files())
    asset = project.synth()["resource"]["helm_release"]["shop_release"]["chart"]
    chart = project.folder / "cdktf.out/stacks/test" / asset
    assert (chart.read_bytes(), Path(f"{chart}.prov").read_bytes()) == (CHART, b"signature")


def test_an_oci_chart_comes_from_its_registry_or_the_mirror(project):
    project.mirror.add("https://registry.example.com/charts/shop-1.0.0.tgz", CHART)
    project.write(release("HelmChart.oci('oci://registry.example.com/charts/shop', mirror=True)"))
    project.vendor()
    with oci_registry("charts/shop", "1.0.0", CHART) as (address, _):
        project.write(release(f"HelmChart.oci('oci://{address}/charts/shop')"))
        project.vendor()
    assert [path.read_bytes() for path in project.vendored.rglob("*.tgz")] == [CHART, CHART]


def test_a_proxy_is_used(project):
    asked = []
    with serving(lambda request: asked.append(request.path) or Response(200, MANIFEST.encode())) as proxy:
        project.write(FROM_URL.format("http://files.invalid/app.yaml"))
        project.vendor(http_proxy=proxy)
    assert asked == ["/app.yaml"]


def test_an_address_from_terraform_is_refused(project):
    project.write("Calico(stack, 'calico', cluster=cluster, version=TerraformVariable(stack, 'v').string_value)")
    assert "only Terraform knows cannot be vendored" in project.vendor(status=1).stderr


def test_a_lock_is_never_passed_over(project):
    project.mirror.add(URL, MANIFEST)
    project.write(FROM_URL.format(URL))
    project.vendor()
    from_elsewhere = project.run("sh", "-c", "cd .. && CDKTF_OUTDIR=out python app/main.py && cat out/stacks/*/*.json")
    assert "http" not in json.loads(from_elsewhere.stdout).get("data", {})
    project.write(FROM_URL.format(URL.replace("//", "//me:marker@")))
    assert ("without credentials" in (error := project.synth()), "marker" in error) == (True, False)
    project.write(FROM_URL.format(URL))
    (project.vendored / "lock.json").unlink()
    assert f"has a copy of {URL}, and no lock.json" in project.synth()


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        ("env -u KUBE_ADDONS_VENDORING python main.py", "does not pass on the variable"),
        ("cd ../other && python main.py", "other for its folder"),
        ("sed s/App../App\\(outdir=\\'out\\'\\)/ main.py | python", "would overwrite the app's outdir"),
    ],
    ids=["environment", "folder", "outdir"],
)
def test_an_app_that_the_command_cannot_follow_is_refused(project, command, complaint):
    project.mirror.add(URL, MANIFEST)
    project.write(FROM_URL.format(URL))
    project.vendor()
    (other := project.folder.parent / "other").mkdir()
    app_folder(other, FROM_URL.format(URL))
    (project.folder / "cdktf.json").write_text(json.dumps({"app": command}))
    before = project.files()
    result = project.run("kube-addons", "vendor", "--prune")
    assert (complaint in result.stderr, result.returncode > 0, project.files()) == (True, True, before)


def test_it_says_what_it_copies_or_cannot_know(project):
    project.mirror.add(URL, samples.dump([samples.thing("v1", "Secret", "login", stringData={"a": "b"})]))
    project.mirror.add(f"{charts.REPOSITORY}/shop-1.0.0.tgz", CHART)
    pod = "{'apiVersion': 'v1', 'kind': 'Pod', 'metadata': {'name': 'a'}, 'spec': {'containers': [{'image': image}]}}"
    project.write(
        FROM_URL.format(URL),
        "unknown = TerraformVariable(stack, 'a').string_value",
        "image = f'example.com/a:{unknown}'",
        f"Manifests(stack, 'pod', cluster=cluster, source=ManifestSource.objects([{pod}]))",
        release(f"HelmChart.repository({charts.REPOSITORY!r}, 'shop')", "values=unknown"),
    )
    result = project.vendor("--images")
    assert "It holds the Secret login" in result.stderr
    assert "a whole layer of the values of test/shop" in result.stderr
    assert "example.com/a:kube-addons-unknown" in result.stdout.split()


def test_each_url_has_a_path_of_its_own_inside_the_folder():
    tails = ("a/b", "a/b?x=1", "a/b?x=2", "a//b", "a/b/", "a/../../../b", "a/.git/b", "a/b c", "a/b_c", "a:1/b", "a")
    paths = {Upstream(f"{scheme}://{tail}").path for tail in tails for scheme in ("http", "https", "gs")}
    paths |= {Upstream(f"{scheme}://a/b", version).path for scheme in ("https", "oci") for version in ("1.0", "1.1")}
    assert len(paths) == 3 * len(tails) + 4
    assert paths.isdisjoint(folder for path in paths for folder in path.parents)
    assert [path for path in paths if path.is_absolute() or any(part[0] == "." for part in path.parts)] == []
