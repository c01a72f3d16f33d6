"""Flux with a Git host: its credentials and files. test_publishers.py has what differs between the hosts."""

import pytest
from cdktf import DataResource, TerraformOutput

from kube_addons import Cluster, Flux, FluxSync, GitAuth, GitHubRepository, GitRepository, RemovalPolicy

from ..support import samples
from ..support.apps import documents, set_variables, variable
from ..support.edits import about, failure
from ..support.flux import BareFlux, SmallFlux
from ..support.marks import slow
from ..support.publishing import files_of
from ..support.rig import Rig
from ..support.side_by_side import PlanStops, SideBySide


def with_secret(flux, auth, **options):
    """``auth`` takes a sensitive variable that is named after the Flux."""
    return lambda stack, cluster: flux.app(
        flux.hosted(**options), auth=auth(variable(stack, f"{flux.name}_secret", sensitive=True))
    )(stack, cluster)


def has_generated_key(flux):
    return f"tls_private_key.cluster__Flux__{flux.name}_" in flux.rig.workspace.run("state list")


@pytest.mark.usefixtures("host")
@slow
class TestCredentials(SideBySide):
    def case_a_key_is_rotated(self, rig):
        flux, _ = BareFlux(rig, "rotated"), rig.git.create("rotated")
        yield flux.app(flux.hosted())
        old = flux.clone()
        yield flux.app(flux.hosted(), auth=GitAuth.generated_key(rotation="2"))
        assert "Permission denied" in old.git("fetch").stderr
        assert has_generated_key(flux)
        flux.assert_git_matches_cluster()

    def case_a_key_of_the_users_gives_way_to_a_token(self, rig):
        flux, repository = BareFlux(rig, "given"), rig.git.create("given")
        private_key, public_key = samples.ssh_key_pair()
        set_variables(rig.workspace, given_secret=private_key)
        yield with_secret(flux, GitAuth.ssh_key)
        assert ([key["key"] for key in repository.deploy_keys.values()], has_generated_key(flux)) == (
            [public_key],
            False,
        )
        flux.clone()
        yield with_secret(flux, GitAuth.token)
        url = f"https://{rig.host}.com/acme/given.git"
        assert (flux.get("gitrepository")["spec"]["url"], repository.deploy_keys) == (url, {})
        assert flux.secret() == {"username": "git", "password": private_key}

    def case_a_github_app_gives_way_to_no_credentials(self, rig):
        flux, _ = BareFlux(rig, "app"), rig.git.create("app")
        set_variables(rig.workspace, app_secret=(key := samples.ssh_key_pair()[0]))
        yield with_secret(
            flux, lambda key: GitAuth.github_app(app_id="1", installation_id="2", private_key=key), host="github"
        )
        assert flux.get("gitrepository")["spec"]["provider"] == "github"
        assert flux.secret() == {"githubAppID": "1", "githubAppInstallationID": "2", "githubAppPrivateKey": key}
        yield with_secret(flux, lambda _: GitAuth.none(), host="github")
        assert (flux.get("gitrepository")["spec"].keys() & {"secretRef", "provider"}, flux.get("secret")) == (
            set(),
            None,
        )

    def case_a_protected_branch_gets_no_commit_and_the_files_are_output(self, rig):
        flux, repository = BareFlux(rig, "protected"), rig.git.create("protected")
        repository.protected_branches.add("main")
        yield flux.app(flux.hosted(commit=False))
        output = flux.output("files")
        assert (files_of(repository), sorted(output)) == (["README.md"], flux.files)
        for path, content in output.items():
            repository.commit("main", path, content.encode(), "Merge a pull request")
        flux.assert_git_matches_cluster()

    def case_a_new_variable_is_there_before_the_commit_that_names_it(self, rig):
        flux, _, seen = BareFlux(rig, "variables"), rig.git.create("variables"), []
        yield flux.app(flux.hosted())

        def watch(request):
            if request.method in ("PUT", "POST") and "about" in request.path:
                seen.append(flux.get("configmap", "cluster-variables"))

        rig.git.intercept = watch
        files = {"about.yaml": samples.dump([samples.config_map("about", "default", role="${ROLE}", word="${WORD}")])}
        sync = FluxSync(substitute={"WORD": "b"})
        yield flux.app(flux.hosted(), variables={"ROLE": "a"}, extra_files=files, sync=sync)
        assert [item["data"] for item in seen] == [{"ROLE": "a"}]


@pytest.mark.usefixtures("host")
class TestThreeDeploys(SideBySide):
    def case_the_next_key_is_known_a_deploy_before_it_is_used(self, rig):
        flux, repository = BareFlux(rig, "keys"), rig.git.create("keys")
        elsewhere = GitRepository(url=f"ssh://git@{rig.git.ssh_host}/acme/keys.git", known_hosts=rig.git.known_hosts)

        def deploy(**options):
            yield flux.app(elsewhere, auth=GitAuth.generated_key(**options))
            return flux.output("public_key"), flux.output("next_public_key")

        def allow_only(*keys):
            repository.deploy_keys = {number: {"key": key, "read_only": True} for number, key in enumerate(keys)}

        first, nothing = yield from deploy()
        unchanged, second = yield from deploy(generation=1)
        assert (unchanged, nothing) == (first, None)
        allow_only(first, second)
        old, old_key = flux.clone(), flux.secret()["identity"]

        in_use, third = yield from deploy(generation=2)
        assert (in_use, len({first, second, third})) == (second, 3)
        allow_only(second)
        flux.clone()
        assert "Permission denied" in old.git("fetch").stderr
        assert old_key.splitlines()[1] not in rig.state()

    def case_a_generation_is_never_skipped_lowered_or_dropped_but_for_a_rotation(self, rig):
        flux = BareFlux(rig, "skipped")

        def app(**options):
            return flux.app(GitRepository(url="git@github.com:acme/a.git"), auth=GitAuth.generated_key(**options))

        yield app(generation=2)
        announced = flux.output("next_public_key")
        yield app(generation=3)
        assert flux.output("public_key") == announced
        for generation in (5, 2, None):
            assert "no repository knows it" in about("skipped", (yield PlanStops(app(generation=generation))))
        known = announced, flux.output("next_public_key")
        yield app(rotation="again")
        assert flux.output("public_key") not in known

    def case_leaving_a_host_as_the_docs_say_deletes_nothing_there(self, rig):
        flux, objects = BareFlux(rig, "leaving"), [samples.config_map("settings", "default")]
        yield flux.app(flux.hosted(create=True), objects=objects)
        repository, secret = rig.git.find("leaving"), flux.secret()
        before = repository.head("main"), dict(repository.deploy_keys), False
        yield flux.app(flux.hosted(commit=False), auth=GitAuth.existing_secret("leaving"), objects=objects)
        assert (flux.secret(), secret["identity"].splitlines()[1] in rig.state()) == (secret, False)
        flux.clone()

        other = {"github": "gitlab", "gitlab": "github"}[rig.host]
        yield flux.app(rig.repository("next", host=other, create=True), objects=objects)
        assert (flux.clone().path / "clusters/test/kube-addons.yaml").exists()
        assert flux.get("gitrepository")["spec"]["url"].endswith("/next.git")
        assert (repository.head("main"), repository.deploy_keys, repository.settings["archived"]) == before


def test_the_users_namespace_and_secret_are_left_alone_and_no_key_is_in_the_state(rig, host):
    flux, repository = SmallFlux(rig, "platform"), rig.git.create("platform")
    private_key, public_key = samples.ssh_key_pair()
    repository.deploy_keys[999] = {"id": 999, "key": public_key, "title": "mine", "read_only": True}
    credentials = {"identity": private_key, "known_hosts": rig.git.known_hosts}
    mine = samples.thing("v1", "Secret", "mine", "platform", stringData=credentials)
    rig.apply_as("user", samples.namespace("platform"), mine)
    before = flux.get("namespace")
    options = {
        "create_namespace": False,
        "take_over": True,
        "removal": RemovalPolicy.DESTROY,
        "auth": GitAuth.existing_secret("mine"),
    }
    rig.deploy(flux.app(flux.hosted(), install={"network_policy": "isolated"}, **options))
    assert "Namespace" not in {item["kind"] for item in flux.assert_git_matches_cluster()}
    assert (private_key.splitlines()[2] in rig.state(), has_generated_key(flux)) == (False, False)

    found = rig.items("networkpolicies", "platform")
    monitoring = {"namespaceSelector": {"matchLabels": {"particule.io/component": "monitoring"}}}
    assert {item["metadata"]["name"]: item["spec"]["ingress"] for item in found} == {
        "platform-allow-namespace": [{"from": [{"podSelector": {}}]}],
        "platform-allow-monitoring": [{"from": [monitoring], "ports": [{"port": 8080, "protocol": "TCP"}]}],
        "platform-allow-webhooks": [
            {"from": [{"namespaceSelector": {}}], "ports": [{"port": 9292, "protocol": "TCP"}]}
        ],
    }
    rig.workspace.destroy()
    assert (flux.get("namespace"), flux.secret("mine")) == (before, credentials)
    assert (list(repository.deploy_keys), repository.settings["archived"]) == ([999], False)


@slow
def test_a_rename_of_the_stack_does_not_move_the_path(rig):
    rig.git.create("gitops")
    samples.serve_tiny_flux(rig.mirror)
    repository = GitHubRepository(owner="acme", name="gitops")

    def app(**options):
        return lambda stack, cluster: Flux(stack, "flux", cluster=cluster, repository=repository, **options)

    rig.apply(app(), name="production")
    assert 'Pass path="clusters/production"' in failure(rig.load(app(), name="prod").plan)
    assert rig.load(app(path="clusters/production"), name="prod").plan().is_empty


@slow
def test_two_clusters_share_a_repository_though_an_address_url_and_path_are_unknown_until_the_apply(rig, host):
    second = Rig(rig.sandbox, cluster=rig.sandbox.add_cluster())
    api, east, west = second.cluster.api, BareFlux(rig, "east"), SmallFlux(second, "west")

    def app(stack, cluster):
        def later(id, value):
            return DataResource(stack, id, input={"value": value}).get_string_attribute("output.value")

        access = {"host": api.url, "ca_certificate": api.ca_certificate, "token": api.token}
        new = Cluster.from_credentials(stack, "new", **{name: later(name, value) for name, value in access.items()})
        east.app(rig.repository(create=True), path="east")(stack, cluster)
        west.app(rig.repository(), path=later("path", "west"), wait=True)(stack, new)
        elsewhere = GitRepository(url=later("url", "git@gitlab.com:acme/apps.git"))
        other = BareFlux(second, "other").app(elsewhere)(stack, new)
        TerraformOutput(stack, "sync", value=other.files["clusters/test/other/gotk-sync.yaml"])

    assert "(known after apply)" in rig.load(app).run("plan", "-out=plan")
    rig.workspace.run("apply", "plan")
    rig.assert_settled()
    keys = rig.git.find("gitops").deploy_keys.values()
    assert sorted(key["title"] for key in keys) == ["flux ./east (test/east)", "flux ./west (test/west)"]
    assert len({key["key"] for key in keys}) == 2
    rig.assert_git_matches_cluster(east.clone().path / "east/east")
    second.assert_git_matches_cluster(west.clone().path / "west/west")
    assert (rig.get("namespace", "west"), second.get("namespace", "east")) == (None, None)
    assert second.get("gitrepository", "other", "other")["spec"]["url"] == "ssh://git@gitlab.com/acme/apps.git"
    assert [item["kind"] for item in documents(rig.workspace.outputs()["sync"])] == ["Kustomization", "GitRepository"]
