"""Each mistake is a ConfigError at synth that gives the construct's path, the value and the fix."""

import base64
import hmac
import re

import pytest
from cdktf import App, TerraformStack

from kube_addons import (
    Calico,
    Cluster,
    ConfigError,
    ConfigManagement,
    ConfigSync,
    ControllerSettings,
    ExecPlugin,
    Flux,
    FluxInstall,
    FluxSync,
    GitAuth,
    GitHubRepository,
    GitRepository,
    HelmChart,
    HelmOperator,
    HelmOptions,
    IpPool,
    Manifests,
    ManifestSource,
    RemovalPolicy,
    Resources,
    SourceController,
    Toleration,
)
from kube_addons._git.url import DEFAULT_KNOWN_HOSTS, known_hosts_text, normalize_git_url

from ..support import samples
from ..support.apps import objects_of, release_of, synth, warnings_of

SSH, HTTPS = "git@github.com:acme/a.git", "https://example.com/a.git"
HUB = GitHubRepository(owner="acme", name="gitops")
TOKEN = "${TfToken[TOKEN.0]}"


def hub(**options):
    return {"repository": GitHubRepository(**{"owner": "acme", "name": "gitops", **options})}


def install(**options):
    return {"install": FluxInstall(**options)}


def sync(**options):
    return {"repository": HUB, "sync": FluxSync(**options)}


def controller(**options):
    return install(controllers={"helm-controller": ControllerSettings(**options)})


def pools(*cidrs, **options):
    return {"ip_pools": [IpPool(cidr=cidr, **options) for cidr in cidrs]}


def annotated(**annotations):
    kube_object = samples.config_map("a")
    return {"source": ManifestSource.objects([{**kube_object, "metadata": {"name": "a", "annotations": annotations}}])}


def azure(**options):
    known_hosts = DEFAULT_KNOWN_HOSTS[0].replace("github.com", "ssh.dev.azure.com")
    return {"repository": GitRepository(url="git@ssh.dev.azure.com:v3/acme/a/b", known_hosts=known_hosts), **options}


POOL = "10.0.0.0/16"
ROLES = [samples.thing("rbac.authorization.k8s.io/v1", "ClusterRole", "a", place) for place in (None, "stray")]

MISTAKES = [
    (Flux, {"enabled": "no"}, "enabled is 'no'; use True or False"),
    (Flux, {"moved_from": "/a"}, "a construct's id, or its path"),
    (Flux, {"moved_from": TOKEN}, "moved_from is a Terraform value"),
    (Flux, {"moved_from": None}, "moved_from is of type NoneType; use a list"),
    (Flux, azure(), "Azure DevOps takes RSA keys only"),
    (Flux, azure(auth=GitAuth.generated_key(algorithm="DSA")), "one of ECDSA, RSA"),
    (Calico, {"kubernetes_provider": "GKE", **pools(POOL, encapsulation="VXLAN")}, "the network is GKE's"),
    (Calico, {"cni": "AzureVNET", **pools(POOL, node_selector="a")}, "node_selector is 'a', but the network is Azure"),
    (Calico, {"kubernetes_provider": "EKS", "cni": "Calico", **pools(POOL)}, "BGP is off on EKS"),
    (Calico, {"kubernetes_provider": "AKS", "cni": "AmazonVPC"}, "use Calico or AzureVNET with AKS"),
    (Calico, {"version": "3.27.5", **pools(POOL, name="a")}, "v3.27.5 has no pool names"),
    (Calico, {"retired_ip_pools": POOL}, "retired_ip_pools is of type str; use a list"),
    (ConfigSync, {"name": "a" * 39}, "up to 38 lower-case"),
    (Manifests, annotated(**{"kube-addons/removal": "Retain"}), "did you mean 'retain'"),
    (Manifests, {**annotated(), "namespace": "Shop"}, "namespace is 'Shop'"),
    (Manifests, {"source": ManifestSource.objects(ROLES)}, "ClusterRole/a is already defined"),
    (Manifests, {"source": ManifestSource.url(HTTPS, headers=["marker"])}, "headers is of type list"),
    (
        Flux,
        install(version="v2.7.0"),
        "install: version is 'v2.7.0'; use a release of v2.8.x or v2.9.x, .*from_manifests",
    ),
    (Flux, install(version=TOKEN), "version is a Terraform value"),
    (Flux, install(namespace="Flux_System"), "namespace is 'Flux_System'; use up to 63 lower-case"),
    (Flux, install(namespace="flux\n"), "namespace is 'flux"),
    (Flux, install(components="source-controller"), "components is of type str; use a list"),
    (Flux, install(components=[]), "at least one controller"),
    (Flux, install(extra_components=["source-wacher"]), "did you mean 'source-watcher'"),
    (Flux, install(registry="https://example.com"), "with no scheme"),
    (Flux, install(log_level="trace"), "one of debug, info, error"),
    (Flux, install(network_policy="none"), "'isolated' or False"),
    (Flux, install(image_automation="false"), "True or False"),
    (Flux, install(controllers={"source-watcher": ControllerSettings()}), "a key of controllers is 'source-watcher'"),
    (Flux, install(crds=ManifestSource.objects(samples.small_flux_crds())), "component=helm-controller"),
    (Flux, controller(resources=Resources(memory_limit="1GB")), "memory_limit is '1GB'; use a Kubernetes quantity"),
    (Flux, controller(resources=Resources(memory_request="2Gi")), "request 2Gi is above the limit 1Gi"),
    (Flux, controller(env={"PORT": 80}), r"env\['PORT'\] is of type int"),
    (Flux, controller(tolerations=[Toleration(value="a")]), "a value but no key"),
    (
        Flux,
        {"install": FluxInstall.from_manifests(ManifestSource.objects([samples.workload("a", "other")]))},
        "namespace='other'",
    ),
    (Flux, {"path": "clusters/a"}, "path needs a repository"),
    (
        Flux,
        {"repository": SSH},
        "pass a GitHubRepository or GitLabRepository or GitRepository or OciRepository or Bucket",
    ),
    (Flux, {"repository": HUB, "path": "../up"}, "a folder inside the repository"),
    (Flux, {"repository": HUB, "kustomization": "kustomization.yaml"}, "not one YAML mapping"),
    (Flux, {"repository": HUB, **install(components=["source-controller"])}, "a sync needs the kustomize-controller"),
    (Flux, {"repository": HUB, "auth": GitAuth.gce_node()}, "auth by gce_node is not supported"),
    (Flux, {"repository": HUB, "auth": GitAuth.ssh_key("~/.ssh/marker")}, "not a private key"),
    (Flux, {"repository": HUB, "auth": GitAuth.token("")}, "token is empty"),
    (Flux, {"repository": HUB, "removal": "destroy"}, "pass a RemovalPolicy"),
    (Flux, {"repository": HUB, "depends_on": ["calico"]}, "depends_on holds a str"),
    (Flux, hub(name="acme/gitops"), "without its owner"),
    (Flux, hub(branch="my branch"), "a Git branch or tag name"),
    (Flux, hub(branch=1.10), "branch is 1.1; .* as a string"),
    (Flux, hub(commit_author="A"), "commit_author and commit_email go together"),
    (Flux, hub(ssh_host="host:99999"), "a valid port"),
    (Flux, hub(provider="github.work"), "not a GithubProvider"),
    (Flux, {"repository": GitRepository(url=" https://user:a marker@example.com/a")}, r"url is ' https://\*\*\*@"),
    (Calico, {"chart": HelmChart.local(None)}, "location is of type NoneType"),
    (
        Calico,
        {"crds": ManifestSource.text("{apiVersion: v1, kind: A, metadata: {name: a, labels: [b]}}")},
        "labels is of type list",
    ),
    (Flux, hub(visibility="public"), "pass create=True"),
    (Flux, hub(base_url="https://git.example.com"), "no key for git.example.com; .*ssh-keyscan git.example.com"),
    (Flux, sync(interval="10"), "interval is '10'; use a duration"),
    (Flux, sync(source_interval="1d"), "source_interval is '1d'"),
    (Flux, sync(interval="0s"), "above zero"),
    (Flux, sync(tag="v1", semver="1.x"), "tag and semver exclude each other"),
    (Flux, sync(semver="latest"), "a range such as"),
    (Flux, sync(substitute_from=["vars"]), "one of ConfigMap, Secret"),
    (
        Flux,
        {"repository": GitRepository(url="ssh://git@github.com:2222/a/b")},
        r"no key for \[github.com\]:2222; .*-p 2222",
    ),
    (Flux, {"repository": GitRepository(url="github.com/a/b")}, "a URL that starts with ssh://"),
    (Flux, {"repository": GitRepository(url="https://user:marker@example.com/a")}, "a URL without credentials"),
    (Flux, {"repository": GitRepository(url="https://user:mar/ker@example.com/a")}, r"url is 'https://\*\*\*@example"),
    (Flux, {"repository": GitRepository(url=HTTPS), "auth": GitAuth.generated_key()}, "an SSH key does not work with"),
    (Flux, {"repository": GitRepository(url=SSH), "auth": GitAuth.token("marker")}, "needs an SSH key"),
    (Flux, {"repository": GitRepository(url=SSH, known_hosts="github.com")}, "not of the form"),
    (SourceController, {"version": "v0.9.0"}, "version is 'v0.9.0'"),
    (Calico, {"version": "3.32"}, "a full version such as 'v1.2.3'"),
    (Calico, {"kubernetes_provider": "eks"}, "did you mean 'EKS'"),
    (Calico, pools("10.0.0.0"), "a CIDR such as"),
    (Calico, pools("10.0.0.1/16"), "'10.0.0.0/16'"),
    (Calico, pools("10.0.0.0/8", "fd00::/48", "10.1.0.0/16"), "10.0.0.0/8 and 10.1.0.0/16 overlap"),
    (Calico, pools("10.0.0.0/28"), "smaller than one /26 block"),
    (Calico, pools("fd00::/48", encapsulation="IPIP"), "for IPv6"),
    (Calico, {"values": "a: [marker"}, "values:2: broken YAML"),
    (Calico, {"values": {"a": {"b": {1, 2}}}}, "a.b is of type set"),
    (Calico, {"chart": HelmChart.local("absent")}, "a folder or archive that exists"),
    (Calico, {"chart": HelmChart.oci("example.com/chart")}, "oci://registry/path/chart"),
    (Calico, {"helm": HelmOptions(reset_values=True, reuse_values=True)}, "exclude each other"),
    (HelmOperator, {"version": "1.2.0"}, "v1beta1, which Kubernetes 1.22 and later do not serve"),
    (HelmOperator, {"replicas": -1}, "a whole number from 0"),
    (HelmOperator, {"auth": GitAuth.token("marker")}, "use one of ssh_key"),
    (
        ConfigManagement,
        {"repository": SSH, "auth": GitAuth.existing_secret("mine")},
        "'git-creds', which the operator reads",
    ),
    (ConfigManagement, {"operator": ManifestSource.gcs("bucket/file")}, "gs://bucket/file.yaml"),
    (ConfigSync, {"repository": SSH, "image": "example.com/a"}, "exclude each other"),
    (ConfigSync, {"image": "example.com/a", "branch": "main"}, "branch needs a repository"),
    (
        ConfigSync,
        {"repository": HTTPS, "auth": GitAuth.github_app(installation_id="1", private_key=TOKEN)},
        "exactly one of app_id",
    ),
    (
        Manifests,
        {"source": ManifestSource.objects([samples.config_map("a", b="\x85")])},
        r"ConfigMap/a: data.b holds U\+0085",
    ),
    (Manifests, {"source": "objects.yaml"}, "pass a ManifestSource"),
    (Manifests, {"source": ManifestSource.url("file:///objects.yaml")}, "starts with https://"),
    (Manifests, {"source": ManifestSource.url(HTTPS, sha256="abc")}, "64 hexadecimal digits"),
    (
        Manifests,
        {"source": ManifestSource.objects([samples.thing("v1", "Secret", "s", stringData={"pin": 1234})])},
        "stringData.pin is not a string",
    ),
]


@pytest.mark.parametrize(("addon", "options", "message"), MISTAKES, ids=[message for _, _, message in MISTAKES])
def test_a_mistake_is_refused_with_its_path_and_fix(addon, options, message):
    with pytest.raises(ConfigError, match=f"(?s)^test/it: .*{message}") as caught:
        synth(lambda stack, cluster: addon(stack, "it", cluster=cluster, **options))
    assert "marker" not in str(caught.value)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"host": "example.com", "token": "marker"}, "starts with https://"),
        ({"host": HTTPS}, "exactly one of token"),
        ({"host": HTTPS, "client_key": "-----BEGIN marker"}, "go together"),
        ({"host": HTTPS, "token": "marker", "ca_certificate": "LS0tLS1CRUdJTg=="}, "decode it if it is base64"),
    ],
)
def test_bad_credentials_are_refused_and_not_echoed(options, message):
    with pytest.raises(ConfigError, match=f"^test/c: .*{message}") as caught:
        synth(lambda stack, _: Cluster.from_credentials(stack, "c", **options))
    assert "marker" not in str(caught.value)


def test_a_kubeconfig_given_as_its_path_is_not_echoed():
    with pytest.raises(ConfigError, match=r"^test/c: path holds the content of a kubeconfig; pass the file's path\.$"):
        synth(lambda stack, _: Cluster.from_kubeconfig(stack, "c", path="users:\n- user: {token: marker}"))


def test_two_owners_of_one_object_are_refused():
    def app(stack, cluster):
        Flux(stack, "flux", cluster=cluster)
        SourceController(stack, "source", cluster=cluster, namespace="flux-system")

    with pytest.raises(ConfigError, match=r"test/source: .* already belongs to test/flux"):
        synth(app)


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ({"path": "./clusters/a/"}, "overlaps that of a/flux"),
        ({"path": "clusters"}, "overlaps"),
        (hub(create=True), "a/flux creates acme/gitops already"),
    ],
)
def test_stacks_that_would_collide_in_a_repository_are_refused(tmp_path, second, message):
    app = App(outdir=str(tmp_path))
    first, other = TerraformStack(app, "a"), TerraformStack(app, "b")
    cluster = Cluster.from_kubeconfig(first, "cluster")
    Flux(first, "flux", cluster=cluster, **hub(create=True))
    with pytest.raises(ConfigError, match=message):
        Flux(other, "flux", cluster=Cluster.from_kubeconfig(other, "cluster"), **{**hub(), **second})
    with pytest.raises(ConfigError, match="is in another stack"):
        Calico(other, "calico", cluster=cluster)


def test_a_second_calico_is_refused_unless_one_is_disabled():
    def app(enabled):
        def build(stack, cluster):
            for name in ("a", "b"):
                Calico(
                    stack, name, cluster=cluster, namespace=name, network_policy=False, enabled=enabled or name == "a"
                )

        return build

    with pytest.raises(ConfigError, match="test/b: Calico already belongs to test/a; a cluster can have only one"):
        synth(app(True))
    assert list(synth(app(False))["resource"]["helm_release"]) == ["cluster__Release__a__tigera-operator"]


def test_paths_that_overlap_in_a_repository_of_any_host_are_refused():
    def app(stack, cluster):
        Flux(stack, "a", cluster=cluster, repository=GitRepository(url=SSH), path="clusters")
        other = Cluster.from_kubeconfig(stack, "other")
        Flux(stack, "b", cluster=other, repository=GitRepository(url="https://github.com/acme/a"), path="clusters/b")

    with pytest.raises(ConfigError, match="test/b: path 'clusters/b' overlaps that of test/a"):
        synth(app)


@pytest.mark.parametrize(
    "options",
    [
        {"kubernetes_provider": "EKS", "cni": "Calico", **pools(POOL, encapsulation="VXLAN")},
        {
            "kubernetes_provider": "EKS",
            "cni": "Calico",
            **pools(POOL),
            "values": "installation: {calicoNetwork: {bgp: Enabled}}",
        },
        {"kubernetes_provider": "GKE", **pools(POOL, encapsulation="None")},
        {"cni": "AmazonVPC", "version": "3.28.0", **pools(POOL, name="a")},
    ],
)
def test_a_network_that_the_operator_takes_is_not_refused(options):
    configuration = synth(lambda stack, cluster: Calico(stack, "calico", cluster=cluster, **options))
    assert POOL in release_of(configuration)["values"][0]


@pytest.mark.parametrize("addon", [ConfigSync, ConfigManagement])
def test_config_sync_gets_a_url_where_an_address_has_a_port(addon):
    for typed, sent in (("git@host:2222/org/a.git", "ssh://git@host:2222/org/a.git"), (SSH, SSH)):
        configuration = synth(lambda stack, cluster, typed=typed: addon(stack, "it", cluster=cluster, repository=typed))
        (git,) = (item["spec"]["git"] for key, item in objects_of(configuration, "it").items() if "gke.io/" in key)
        assert git.get("repo", git.get("syncRepo")) == sent


def test_an_ambient_owner_that_the_provider_would_prefer_is_refused(monkeypatch):
    monkeypatch.setenv("GITHUB_OWNER", "someone-else")
    with pytest.raises(ConfigError, match="GITHUB_OWNER is 'someone-else' and would override"):
        synth(lambda stack, cluster: Flux(stack, "flux", cluster=cluster, repository=HUB))


def test_destroy_is_refused_where_it_would_prune_workloads():
    controllers = [samples.workload(name, "flux-system") for name in ("source-controller", "kustomize-controller")]
    old = FluxInstall.from_manifests(ManifestSource.objects([*samples.small_flux_crds(), *controllers]))
    with pytest.raises(ConfigError, match="would prune every workload"):
        synth(
            lambda stack, cluster: Flux(
                stack, "flux", cluster=cluster, repository=HUB, install=old, removal=RemovalPolicy.DESTROY
            )
        )


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("git@host:org/repo.git", "ssh://git@host/org/repo.git"),
        ("git@host:/srv/repo.git", "ssh://git@host/srv/repo.git"),
        ("git@host:2222/org/repo.git", "ssh://git@host:2222/org/repo.git"),
        ("git@host:1024/repo.git", "ssh://git@host/1024/repo.git"),
        ("ssh://git@host:org/repo.git", "ssh://git@host/org/repo.git"),
        ("ssh://git@host:2222/repo.git", "ssh://git@host:2222/repo.git"),
    ],
)
def test_ssh_addresses_become_urls(typed, url):
    assert normalize_git_url(typed) == url


def test_known_hosts_is_matched_in_each_of_its_forms():
    key = DEFAULT_KNOWN_HOSTS[0].partition(" ")[2]
    digest = base64.b64encode(hmac.digest(b"salt", b"[git.example.com]:2222", "sha1")).decode()
    for names in (f"|1|c2FsdA==|{digest}", "other,[GIT.example.com]:2222", "[*.example.com]:2222", "@cert-authority *"):
        text = f"# a comment\n{names} {key}\n"
        assert known_hosts_text(text, "ssh://git@git.example.com:2222/a") == text
    for names in ("git.example.com", "*,![git.example.com]:2222", "@revoked *"):
        with pytest.raises(ConfigError, match="has no key for"):
            known_hosts_text(f"{names} {key}", "ssh://git@git.example.com:2222/a")


@pytest.mark.parametrize(
    ("option", "value"), [("branch", "1.10"), ("tag", "v1"), ("semver", ">= 1.0.0, <2.0.0-0 || 3.x")]
)
def test_a_sync_follows_the_branch_tag_or_range_that_is_given(option, value):
    configuration = synth(lambda stack, cluster: Flux(stack, "flux", cluster=cluster, **sync(**{option: value})))
    source = objects_of(configuration, "flux")["source.toolkit.fluxcd.io/GitRepository/flux-system/flux-system"]
    assert source["spec"] == {
        "url": "ssh://git@github.com/acme/gitops.git",
        "ref": {option: value},
        "interval": "1m0s",
        "secretRef": {"name": "flux-system"},
    }


def test_no_repr_shows_a_secret():
    holders = [
        GitAuth.token("marker"),
        GitAuth.ssh_key("marker"),
        GitAuth.cookie_file("marker"),
        GitAuth.github_app(app_id="1", installation_id="2", private_key="marker"),
        hub(token="marker"),
        GitRepository(url="https://user:marker@example.com/a"),
        HelmChart.oci("oci://example.com/a", username="u", password="marker"),
        ExecPlugin(command="x", args=["marker"], env={"A": "marker"}),
        ManifestSource.text("marker"),
        install(crds=ManifestSource.objects([{"a": "marker"}])),
        controller(env={"A": "marker"}),
        sync(substitute={"A": "marker"}),
    ]
    assert not re.search("marker", f"{holders} {[str(item) for item in holders]}")


def test_a_secret_in_plain_text_is_warned_of():
    def app(stack, _):
        cluster = Cluster.from_credentials(stack, "c", host=HTTPS, token="marker")
        Flux(stack, "flux", cluster=cluster, **hub(token="marker"), auth=GitAuth.token("marker"))

    assert sorted(warning.partition(" is plain text")[0] for warning in warnings_of(app)) == [
        "auth's token",
        "the repository's token",
        "token",
    ]
