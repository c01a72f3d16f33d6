"""Flux's repositories, branches and credentials. A test that takes ``host`` runs on GitHub and on GitLab."""

import re
import threading

import pytest
from cdktf import DataResource, TerraformDataSource, TerraformOutput, TerraformResource

from kube_addons import Cluster, Flux, GitAuth, GitHubRepository, GitRepository
from kube_addons.sandbox import TerraformError
from kube_addons.sandbox._gitlab_api import USERNAME
from kube_addons.sandbox._services import running
from kube_addons_providers.github import GithubProvider, Repository
from kube_addons_providers.gitlab import GitlabProvider

from ..support import samples
from ..support.apps import PROJECT, documents, set_variables, variable
from ..support.docs import python_blocks
from ..support.edits import failure
from ..support.rig import Rig, deletions

FOLDER = "clusters/test/flux-system"
FILES = [f"{FOLDER}/{name}" for name in ("gotk-components.yaml", "gotk-sync.yaml", "kustomization.yaml")]


def flux(repository, **options):
    return lambda stack, cluster: Flux(
        stack, "flux", cluster=cluster, repository=repository, install=samples.small_flux(), **options
    )


def branches(repository):
    return repository.line("branch", "--format=%(refname:short)").split()


def files(repository, branch="main"):
    """But for the note that GitLab gets first."""
    return [
        name for name in repository.line("ls-tree", "-r", "--name-only", branch).split() if "/.kube-addons-" not in name
    ]


def test_a_new_repository_gets_its_branch_and_commits_that_never_overlap(rig, host):
    writing, overlaps = threading.Lock(), []

    def slow_commits(request):
        if request.method in ("PUT", "POST") and re.search("/contents/|/files/", request.path):
            overlaps.append(writing.locked())
            with writing:
                threading.Event().wait(0.5)

    rig.git.intercept = slow_commits
    author = {
        "commit_author": 'Ops "bot"',
        "commit_email": "ops@example.com",
        "commit_message": "Sync ${cluster}\n\n100%{x}",
    }
    base_url, commits = {"github": (rig.git.github_url + "api/v3", 3), "gitlab": (rig.git.gitlab_url, 4)}[host]
    rig.deploy(flux(rig.repository(create=True, branch="prod", base_url=base_url, **author)))
    repository = rig.git.find("gitops")
    assert (branches(repository), repository.default_branch, overlaps) == (["prod"], "prod", [False] * commits)
    assert repository.line("log", "-1", "--format=%an|%ae|%B") == "|".join(author.values())
    rig.assert_git_matches_cluster(rig.clone().path / FOLDER)

    # Others may follow prod by now, so it is not renamed again.
    with pytest.raises(TerraformError, match="has no branch next"):
        rig.load(flux(rig.repository(create=True, branch="next"))).plan()
    repository.git("branch", "next", "prod")
    rig.deploy(flux(rig.repository(create=True, branch="next")))
    rig.assert_git_matches_cluster(rig.clone().path / FOLDER)
    rig.workspace.destroy()
    assert branches(repository) == ["next", "prod"]


def test_renaming_the_stack_does_not_move_the_path_that_flux_syncs(rig):
    repository = GitRepository(url="https://example.com/gitops.git")
    rig.deploy(flux(repository), name="production")
    with pytest.raises(TerraformError, match=r'Pass\s+path="clusters/production"'):
        rig.load(flux(repository), name="prod").plan()
    assert rig.load(flux(repository, path="clusters/production"), name="prod").plan().is_empty


def test_renaming_a_construct_as_the_docs_say_replaces_nothing(rig):
    rig.git.create("gitops")
    repository = GitHubRepository(owner="acme", name="gitops")
    rig.load(lambda stack, cluster: Flux(stack, "flux", cluster=cluster, repository=repository)).apply()
    (sample,) = python_blocks(PROJECT / "docs/upgrades-and-removal.md")
    assert deletions(rig.load(lambda stack, cluster: exec(sample, {"stack": stack, "cluster": cluster})).plan()) == []


def test_a_branch_that_was_just_made_can_be_handed_over(rig, host):
    repository = rig.git.create("gitops")
    rig.load(flux(rig.repository(branch="prod"))).apply()
    rig.deploy(flux(rig.repository(branch="prod", commit=False)))
    assert files(repository, "prod") == ["README.md", *FILES]


@pytest.mark.parametrize("tofu", [False, True], ids=["terraform", "opentofu"])
def test_a_missing_branch_is_made_and_never_deleted(rig, host, tofu):
    rig.start_over(tofu=tofu)
    repository = rig.git.create("gitops", branch="trunk")
    with pytest.raises(TerraformError, match="has no branch main"):
        rig.load(flux(rig.repository())).plan()
    with pytest.raises(TerraformError, match=r"no repository acme/typo|(?s:acme.{1,3}typo.*Project\s+Not\s+Found)"):
        rig.load(flux(rig.repository(name="typo"))).plan()

    rig.deploy(flux(rig.repository(branch="prod")))
    assert (files(repository, "prod"), files(repository, "trunk")) == (["README.md", *FILES], ["README.md"])
    repository.commit("prod", "apps/app.yaml", b"a user's file", "Add an app")
    rig.workspace.destroy()
    assert (files(repository, "prod"), repository.default_branch) == (["README.md", "apps/app.yaml"], "trunk")


def test_a_protected_branch_gets_no_commit_and_the_files_are_output(rig, host):
    repository = rig.git.create("gitops")
    repository.protected_branches.add("main")
    with pytest.raises(TerraformError, match=r"pull request|not\s+allowed\s+to\s+push"):
        rig.load(flux(rig.repository())).apply()
    rig.deploy(flux(rig.repository(commit=False)))
    assert files(repository) == ["README.md"]
    output = rig.workspace.outputs()["flux_files"]
    assert sorted(output) == FILES
    for path, content in output.items():
        repository.commit("main", path, content.encode(), "Merge a pull request")
    rig.assert_git_matches_cluster(rig.clone().path / FOLDER)


def test_handing_over_the_repository_files_and_secret_deletes_nothing(rig, host):
    rig.deploy(flux(rig.repository(create=True)))
    repository, secret = rig.git.find("gitops"), rig.secret()
    rig.deploy(flux(rig.repository(commit=False), auth=GitAuth.existing_secret("flux-system")))
    assert (files(repository), repository.settings["archived"]) == (["README.md", *FILES], False)
    assert rig.secret() == secret
    assert "PRIVATE KEY" not in rig.state()
    rig.clone()


def test_create_never_takes_over_someone_elses_repository(rig, host):
    repository = rig.git.create("gitops")
    with pytest.raises(TerraformError, match=r"name already exists|already\s+been\s+taken"):
        rig.load(flux(rig.repository(create=True, visibility="public"))).apply()
    rig.workspace.destroy()
    assert (repository.settings["visibility"], repository.settings["archived"]) == ("private", False)


def test_two_clusters_of_one_stack_share_a_repository_and_nothing_else(rig, host):
    with running() as second_sandbox:
        second = Rig(second_sandbox)

        def app(stack, cluster):
            other = Cluster.from_kubeconfig(stack, "other", path=second_sandbox.environment["KUBECONFIG"])
            Flux(
                stack,
                "east",
                cluster=cluster,
                repository=rig.repository(create=True),
                path="east",
                install=samples.small_flux(),
            )
            Flux(
                stack,
                "west",
                cluster=other,
                repository=rig.repository(),
                path="west",
                install=samples.small_flux(namespace="gitops"),
            )

        rig.deploy(app)
        keys = rig.git.find("gitops").deploy_keys.values()
        assert sorted(key["title"] for key in keys) == ["flux ./east (test/east)", "flux ./west (test/west)"]
        assert len({key["key"] for key in keys}) == 2
        rig.assert_git_matches_cluster(rig.clone().path / "east/flux-system")
        second.assert_git_matches_cluster(second.clone("gitops").path / "west/gitops")
        assert (rig.get("namespace", "gitops"), second.get("namespace", "flux-system")) == (None, None)


def test_cluster_url_and_path_may_be_unknown_until_apply(rig, host):
    api = rig.sandbox.cluster.api
    rig.git.create("gitops")

    def app(stack, _):
        def later(id, value):
            return DataResource(stack, id, input={"value": value}).get_string_attribute("output.value")

        cluster = Cluster.from_credentials(
            stack,
            "new",
            host=later("host", api.url),
            ca_certificate=later("ca", api.ca_certificate),
            token=later("token", api.token),
        )
        Flux(
            stack,
            "flux",
            cluster=cluster,
            repository=rig.repository(),
            path=later("path", "clusters/late"),
            install=samples.small_flux(),
        )
        elsewhere = GitRepository(url=later("url", "git@gitlab.com:acme/apps.git"))
        other = Flux(
            stack, "other", cluster=cluster, repository=elsewhere, install=samples.small_flux(namespace="other")
        )
        TerraformOutput(stack, "sync", value=other.files["clusters/test/other/gotk-sync.yaml"])

    assert "(known after apply)" in rig.load(app).plan().text
    rig.workspace.run("apply", "plan")
    rig.assert_settled()
    rig.assert_git_matches_cluster(rig.clone().path / "clusters/late/flux-system")
    assert rig.get("gitrepository", "other", "other")["spec"]["url"] == "ssh://git@gitlab.com/acme/apps.git"
    assert [item["kind"] for item in documents(rig.workspace.outputs()["sync"])] == ["Kustomization", "GitRepository"]


def test_a_key_is_rotated_and_each_kind_of_auth_gets_its_secret(rig, host):
    repository = rig.git.create("gitops")
    private_key, public_key = samples.ssh_key_pair()

    def deploy(auth):
        def app(stack, cluster):
            flux(rig.repository(), auth=auth(variable(stack, "secret", sensitive=True)))(stack, cluster)

        rig.deploy(app)
        return rig.get("gitrepository", "flux-system")["spec"]

    set_variables(rig.workspace, secret=private_key)
    deploy(lambda _: GitAuth.generated_key())
    old = rig.clone()
    deploy(lambda _: GitAuth.generated_key(rotation="2"))
    assert "Permission denied" in old.git("fetch").stderr
    rig.clone()

    deploy(GitAuth.ssh_key)
    assert [key["key"] for key in repository.deploy_keys.values()] == [public_key]
    assert '"type": "tls_private_key"' not in rig.state()
    rig.clone()

    if host == "github":
        source = deploy(lambda key: GitAuth.github_app(app_id="1", installation_id="2", private_key=key))
        assert source["provider"] == "github"
        assert rig.secret() == {"githubAppID": "1", "githubAppInstallationID": "2", "githubAppPrivateKey": private_key}

    source = deploy(GitAuth.token)
    assert (source["url"], source.get("provider"), repository.deploy_keys) == (
        f"https://{host}.com/acme/gitops.git",
        None,
        {},
    )
    assert rig.secret() == {"username": "git", "password": private_key}

    assert "secretRef" not in deploy(lambda _: GitAuth.none())
    assert rig.get("secret", "flux-system") is None


def test_a_secret_of_the_users_puts_no_key_in_the_state(rig, host):
    repository = rig.git.create("gitops")
    private_key, public_key = samples.ssh_key_pair()
    repository.deploy_keys[99] = {"id": 99, "key": public_key, "title": "mine", "read_only": True}
    mine = samples.thing(
        "v1",
        "Secret",
        "mine",
        "flux-system",
        stringData={"identity": private_key, "known_hosts": rig.git.known_hosts},
    )
    rig.apply_as("user", samples.namespace("flux-system"), mine)
    rig.deploy(flux(rig.repository(), auth=GitAuth.existing_secret("mine")))
    rig.clone()
    assert "PRIVATE KEY" not in rig.state()
    assert "tls_private_key" not in rig.state()
    rig.workspace.destroy()
    assert (rig.secret("mine")["identity"], list(repository.deploy_keys)) == (private_key, [99])


def own_on_github(stack, description):
    GithubProvider(stack, "github", owner="acme")
    return Repository(stack, "own", name="gitops", auto_init=True, description=description)


def own_on_gitlab(stack, description):
    provider = GitlabProvider(stack, "gitlab", alias="own", settings={})
    group = TerraformDataSource(stack, "group", terraform_resource_type="gitlab_group", provider=provider)
    group.add_override("full_path", "acme")
    own = TerraformResource(stack, "own", terraform_resource_type="gitlab_project", provider=provider)
    settings = {"name": "gitops", "initialize_with_readme": True, "skip_wait_for_default_branch_protection": True}
    for name, value in {**settings, "namespace_id": group.get_number_attribute("group_id")}.items():
        own.add_override(name, value)
    own.add_override("description", description)
    return own


@pytest.mark.parametrize("branch", ["main", "prod"])
def test_a_change_to_the_users_own_repository_resource_plans_in_place(rig, host, branch):
    def app(description, **options):
        def build(stack, cluster):
            own = {"github": own_on_github, "gitlab": own_on_gitlab}[host](stack, description)
            repository = rig.repository(name=own.get_string_attribute("name"), **options)
            Flux(stack, "flux", cluster=cluster, repository=repository, install=samples.small_flux(), depends_on=[own])

        return build

    rig.deploy(app("old"))
    options = {"branch": branch, "create_branch": True} if branch == "prod" else {}
    rig.load(app("new", **options)).apply()
    assert rig.git.find("gitops").settings["description"] == "new"
    assert rig.git.find("gitops").head(branch)
    rig.clone()


@pytest.mark.parametrize("project", ["acme/platform/clusters/gitops", f"{USERNAME}/gitops"])
def test_a_gitlab_project_is_made_in_a_subgroup_or_for_the_user_and_is_taken_back(rig, project):
    rig.host = "gitlab"
    # A search finds these too, on several pages.
    for number in range(25):
        rig.git.create(f"gitops-{number}", project.rpartition("/")[0], branch=None)
    rig.deploy(flux(rig.repository(project=project, create=True, visibility="internal")))
    made = rig.git.repositories[-1]
    made.settings["description"] += " Ours."
    rig.workspace.destroy()
    assert (made.full_name, made.settings["archived"], files(made)) == (project, True, ["README.md"])
    rig.workspace.apply()
    rig.assert_settled()
    assert (len(rig.git.repositories), made.settings["visibility"]) == (26, "internal")
    rig.assert_git_matches_cluster(rig.clone().path / FOLDER)
    rig.workspace.destroy()
    assert (made in rig.git.repositories, made.settings["archived"]) == (True, True)


def test_an_empty_gitlab_project_gets_its_first_commit(rig):
    rig.host = "gitlab"
    rig.git.create("gitops", branch=None)
    rig.deploy(flux(rig.repository(), path="./"))
    rig.assert_git_matches_cluster(rig.clone().path / "flux-system")


def test_a_customised_kustomization_in_the_repository_is_never_overwritten(rig, host):
    repository, custom = rig.git.create("gitops"), "resources: [gotk-components.yaml, gotk-sync.yaml, mine.yaml]\n"
    repository.commit("main", FILES[2], custom.encode(), "Customise Flux")
    assert "kustomization.yaml in the repository is customised" in failure(rig.load(flux(rig.repository())).apply)
    assert (files(repository), repository.read("main", FILES[2])) == (["README.md", FILES[2]], custom)
    assert rig.items("deployments") == []


def test_the_next_key_is_known_a_deploy_before_it_is_used(rig):
    repository = rig.git.create("gitops")
    elsewhere = GitRepository(url=f"ssh://git@{rig.git.ssh_host}/acme/gitops.git", known_hosts=rig.git.known_hosts)

    def deploy(**options):
        rig.deploy(flux(elsewhere, auth=GitAuth.generated_key(**options)))
        return [rig.workspace.outputs().get(f"flux_{name}") for name in ("public_key", "next_public_key")]

    def allow_only(*keys):
        repository.deploy_keys = {number: {"key": key, "read_only": True} for number, key in enumerate(keys)}

    first, nothing = deploy()
    unchanged, second = deploy(generation=1)
    assert (unchanged, nothing) == (first, None)
    allow_only(first, second)
    old, old_key = rig.clone(), rig.secret()["identity"]

    in_use, third = deploy(generation=2)
    assert (in_use, len({first, second, third})) == (second, 3)
    allow_only(second)
    rig.clone()
    assert "Permission denied" in old.git("fetch").stderr
    assert old_key.splitlines()[1] not in rig.state()
    assert deploy(generation=3)[0] == third

    for skipped_lowered_or_dropped in (5, 2, None):
        rig.load(flux(elsewhere, auth=GitAuth.generated_key(generation=skipped_lowered_or_dropped)))
        assert "no repository knows it" in failure(rig.workspace.plan)
    assert deploy(rotation="again")[0] not in (first, second, third)


def test_leaving_a_host_as_the_docs_say_deletes_nothing_there(rig, host):
    rig.deploy(flux(rig.repository(create=True), objects=[samples.config_map("settings", "default")]))
    repository = rig.git.find("gitops")
    before = repository.head("main"), dict(repository.deploy_keys), False
    objects = {"objects": [samples.config_map("settings", "default")]}
    rig.deploy(flux(rig.repository(commit=False), auth=GitAuth.existing_secret("flux-system"), **objects))
    rig.host = {"github": "gitlab", "gitlab": "github"}[host]
    rig.deploy(flux(rig.repository(name="next", create=True), **objects))
    assert (rig.clone().path / "clusters/test/kube-addons.yaml").exists()
    assert rig.get("gitrepository", "flux-system")["spec"]["url"].endswith("/next.git")
    assert (repository.head("main"), repository.deploy_keys, repository.settings["archived"]) == before


def test_a_new_branch_starts_from_one_that_has_the_same_folder(rig, host):
    repository = rig.git.create("gitops")
    rig.deploy(flux(rig.repository(), wait=False))
    head = repository.head("main")
    rig.start_over()
    rig.deploy(flux(rig.repository(branch="staging"), wait=False, take_over=True))
    assert "branch: staging" in (rig.clone().path / FILES[1]).read_text()
    assert repository.head("main") == head
