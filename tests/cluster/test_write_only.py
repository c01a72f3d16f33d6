"""Secrets that are in no state, saved plan, configuration or output."""

import base64
import json
import zipfile

import pytest

from kube_addons import (
    Bucket,
    Flux,
    FluxObject,
    FluxSync,
    GitAuth,
    Manifests,
    ManifestSource,
    OciRepository,
    Proxy,
    RemovalPolicy,
    WriteOnly,
)
from kube_addons.sandbox import rehearse

from ..support import samples
from ..support.apps import synth_to, variable
from ..support.edits import failure, lines_to_add
from ..support.rig import deletions

AWKWARD = 'marker-ü,a=b\\ "${x}" {{ y }}\n'
both_engines = pytest.mark.parametrize("tofu", [False, True], ids=["terraform", "opentofu"])


def spellings(value, depth=3):
    """The value, and what stays of its base64 wherever it stands in a longer text, several times over."""
    found = {value}
    for shift in range(3) if depth else ():
        found |= spellings(base64.b64encode(b" " * shift + value)[4:-4], depth - 1)
    return {text for text in found if len(text) >= 12}


class Watched:
    """Deploys through a saved plan, and keeps every byte that Terraform writes or prints."""

    def __init__(self, rig, **values):
        self.rig, self.seen = rig, []
        self.set(**values)

    def set(self, **values):
        self.rig.workspace.environment |= {f"TF_VAR_{name}": value for name, value in values.items()}

    def deploy(self, app):
        workspace = self.rig.load(app)
        plan = workspace.plan()
        texts = [plan.text, workspace.run("show", "-json", "plan"), workspace.run("apply", "plan")]
        with zipfile.ZipFile(workspace.folder / "plan") as saved:
            self.seen += [saved.read(name) for name in saved.namelist()]
        self.rig.assert_settled()
        texts += [self.rig.state(), workspace.run("output", "-json"), (workspace.folder / "cdk.tf.json").read_text()]
        self.seen += [text.encode() for text in texts]
        return plan

    def found(self, *values):
        everything = b"\n".join(self.seen)
        return [value for value in values if any(text in everything for text in spellings(value.encode()))]


def secret(type=None, name="login", **values):
    return samples.thing("v1", "Secret", name, stringData=values, **({"type": type} if type else {}))


def app_of(objects, id="m", **options):
    return lambda stack, cluster: Manifests(
        stack, id, cluster=cluster, source=ManifestSource.objects(objects(stack)), **options
    )


def write_only(revision=1, key="password", **options):
    return app_of(
        lambda stack: [secret(user="admin", **{key: WriteOnly.variable(stack, "v", revision=revision)})], **options
    )


@both_engines
def test_no_credential_of_flux_is_kept_or_printed(rig, tofu):
    rig.start_over(tofu=tofu)
    repository, (private_key, public_key) = rig.git.create("gitops"), samples.ssh_key_pair()
    names = ("age", "database", "registry", "bucket", "proxy", "slack", "hook")
    values = {name: f"the-{name}-value-{number}-0123456789" for number, name in enumerate(names)}
    watched = Watched(rig, key=private_key, kept="an-ordinary-sensitive-value", **values)

    def app(stack, cluster):
        hidden = {name: WriteOnly.variable(stack, name) for name in ("key", *names)}
        Flux(
            stack,
            "flux",
            cluster=cluster,
            repository=rig.repository(),
            auth=GitAuth.ssh_key(hidden["key"], public_key=public_key),
            sync=FluxSync(
                proxy=Proxy(address="socks5://proxy.example.com:1080", username="u", password=hidden["proxy"])
            ),
            sops_age_key=hidden["age"],
            secret_variables={"DATABASE": hidden["database"], "KEPT": variable(stack, "kept", sensitive=True)},
            objects=[
                FluxObject.tenant(
                    "shop", OciRepository(url="oci://r.example.com/a", username="u", password=hidden["registry"])
                ),
                FluxObject.source(
                    "files",
                    Bucket(name="files", endpoint="s3.example.com", access_key="id", secret_key=hidden["bucket"]),
                ),
                FluxObject.alert("slack", type="slack", address=hidden["slack"]),
                FluxObject.receiver("push", type="github", token=hidden["hook"]),
            ],
            wait=False,
        )

    watched.deploy(app)
    rig.clone()
    assert rig.secret("sops-age") == {"age.agekey": values["age"]}
    assert rig.secret("cluster-variables") == {"DATABASE": values["database"], "KEPT": "an-ordinary-sensitive-value"}
    assert rig.secret("flux-system-proxy")["password"] == values["proxy"]
    assert rig.secret("files-bucket") == {"accesskey": "id", "secretkey": values["bucket"]}
    assert (rig.secret("slack-alert"), rig.secret("push-receiver")) == (
        {"address": values["slack"]},
        {"token": values["hook"]},
    )
    login = json.loads(rig.secret("shop-registry", "shop")[".dockerconfigjson"])["auths"]["r.example.com"]
    assert (login["password"], base64.b64decode(login["auth"]).decode()) == (
        values["registry"],
        f"u:{values['registry']}",
    )

    watched.seen += [rig.workspace.destroy().encode(), repository.git("log", "--all", "--patch")]
    assert rig.names("secrets") == []
    # The ordinary value shows that the search can find one.
    wanted = [*values.values(), private_key.splitlines()[2], "an-ordinary-sensitive-value"]
    assert watched.found(*wanted) == ["an-ordinary-sensitive-value"]


@both_engines
def test_a_secret_keeps_its_uid_on_the_way_to_write_only_and_back(rig, tofu):
    rig.start_over(tofu=tofu)
    watched = Watched(rig, v="the-same-value-all-along")
    plain = app_of(lambda stack: [secret(user="admin", password=variable(stack, "v", sensitive=True))])
    rig.deploy(plain)
    before = rig.get("secret", "login", "default")["metadata"]["uid"], rig.secret("login", "default")
    assert "the-same-value" in rig.state() or base64.b64encode(b"the-same-value-").decode() in rig.state()

    # The plan that makes the change still holds the state before it.
    rig.deploy(write_only())
    watched.deploy(write_only(revision=2))
    assert watched.found("the-same-value-all-along") == []
    assert (rig.get("secret", "login", "default")["metadata"]["uid"], rig.secret("login", "default")) == before

    rig.deploy(plain)
    assert (rig.get("secret", "login", "default")["metadata"]["uid"], rig.secret("login", "default")) == before
    assert rig.names("secrets") == ["login"]


def test_it_is_written_for_a_new_revision_a_new_key_and_a_deleted_secret(rig):
    watched = Watched(rig, v="first")
    rig.deploy(write_only())
    watched.set(v=AWKWARD)
    rig.assert_settled()
    assert rig.secret("login", "default") == {"user": "admin", "password": "first"}
    rig.deploy(write_only(revision=2))
    assert rig.secret("login", "default") == {"user": "admin", "password": AWKWARD}

    rig.kubectl("delete", "secret", "login")
    rig.deploy(write_only(revision=2))
    assert rig.secret("login", "default") == {"user": "admin", "password": AWKWARD}

    # A lower revision is a change too.
    rig.deploy(write_only(key="token"))
    assert rig.secret("login", "default") == {"user": "admin", "token": AWKWARD}

    rig.deploy(app_of(lambda stack: [secret(name="other", a=variable(stack, "v", sensitive=True))]))
    assert rig.names("secrets") == ["other"]


def test_an_empty_value_stops_the_plan(rig):
    rig.workspace.environment["TF_VAR_a"] = ""
    app = app_of(lambda stack: [secret(a=WriteOnly.variable(stack, "a"))])
    assert "a is empty" in failure(rig.load(app).plan)


def test_one_key_stops_being_write_only_beside_another_and_is_then_dropped(rig):
    def app(**others):
        return app_of(
            lambda stack: [
                secret(a=WriteOnly.variable(stack, "v"), **{key: make(stack) for key, make in others.items()})
            ]
        )

    Watched(rig, v="same", plain="same")
    rig.deploy(app(b=lambda stack: WriteOnly.variable(stack, "v")))
    rig.deploy(app(b=lambda stack: variable(stack, "plain", sensitive=True)))
    assert rig.secret("login", "default") == {"a": "same", "b": "same"}
    rig.deploy(app())
    assert rig.secret("login", "default") == {"a": "same"}


def test_a_registrys_secret_follows_its_address_and_user(rig):
    Watched(rig, v="a password")
    for name in ("old", "new"):

        def objects(stack, name=name):
            repository = OciRepository(
                url=f"oci://{name}.example.com/a", username=name, password=WriteOnly.variable(stack, "v")
            )
            return FluxObject.source("apps", repository, namespace="default")["items"][1:]

        rig.deploy(app_of(objects))
        logins = json.loads(rig.secret("apps-registry", "default")[".dockerconfigjson"])["auths"]
        assert {host: login["username"] for host, login in logins.items()} == {f"{name}.example.com": name}


def test_a_write_that_failed_is_tried_again_and_prints_no_value(rig):
    def app(revision):
        name = ".dockerconfigjson"
        return app_of(
            lambda stack: [
                secret("kubernetes.io/dockerconfigjson", **{name: WriteOnly.variable(stack, "v", revision=revision)})
            ]
        )

    watched = Watched(rig)
    for revision in (1, 2):
        watched.set(v="marker-is-no-json")
        for _ in range(2):
            watched.seen.append(failure(rig.load(app(revision)).apply).encode())
            assert b"is invalid" in watched.seen[-1]
        watched.set(v=json.dumps({"revision": revision}))
        rig.deploy(app(revision))
        assert json.loads(rig.secret("login", "default")[".dockerconfigjson"]) == {"revision": revision}
    assert watched.found("marker-is-no-json") == []
    assert ("secrets", "login") not in rig.deleted()


def test_a_typed_secret_never_stays_at_its_placeholders(rig):
    def app(**options):
        def objects(stack):
            return [secret("kubernetes.io/tls", **{"tls.crt": "public", "tls.key": WriteOnly.variable(stack, "v")})]

        return app_of(objects, **options)

    Watched(rig, v="private")
    for edit in (app(), app(removal=RemovalPolicy.DESTROY, ignore_fields=["metadata.labels"])):
        rig.deploy(edit)
        assert rig.secret("login", "default") == {"tls.crt": "public", "tls.key": "private"}
    rig.kubectl("patch", "secret", "login", "-p", '{"stringData": {"tls.crt": "edited"}}')
    rig.deploy(edit)
    assert rig.secret("login", "default") == {"tls.crt": "public", "tls.key": "private"}


def test_it_takes_over_unread_moves_and_outlives_a_lost_state(rig):
    rig.kubectl("create", "secret", "generic", "login", "--from-literal=password=made-by-hand-long-ago")
    uid = rig.get("secret", "login", "default")["metadata"]["uid"]
    watched = Watched(rig, v="the-value-of-the-app")
    watched.deploy(write_only())
    assert lines_to_add(failure(rig.load(write_only(id="n")).plan)) == [("n", "m")]
    assert deletions(watched.deploy(write_only(id="n", moved_from="m"))) == []

    rig.start_over()
    watched.set(v="the-value-after-the-loss")
    watched.deploy(write_only())
    assert rig.secret("login", "default")["password"] == "the-value-after-the-loss"
    assert rig.get("secret", "login", "default")["metadata"]["uid"] == uid
    assert watched.found("made-by-hand-long-ago", "the-value-of-the-app", "the-value-after-the-loss") == []
    rig.deploy(write_only(enabled=False))
    assert rig.names("secrets") == []


@both_engines
def test_a_stack_with_write_only_values_and_gitlab_is_rehearsed(rig, tmp_path, tofu):
    rig.host = "gitlab"

    def app(stack, cluster):
        auth = GitAuth.token(WriteOnly.variable(stack, "token"))
        repository = rig.repository(project="acme/sub/gitops", base_url="https://gitlab.example.com")
        Flux(
            stack,
            "flux",
            cluster=cluster,
            repository=repository,
            auth=auth,
            install=samples.small_flux(),
            removal=RemovalPolicy.DESTROY,
            sops_age_key=WriteOnly.variable(stack, "age"),
        )

    report = rehearse(synth_to(tmp_path, app), variables={"token": "a", "age": "b"}, tofu=tofu)
    assert report.ok, str(report)
    assert (rig.requests(), rig.git.requests) == ([], [])
