"""Secrets that are in no state, saved plan, configuration or output."""

import base64
import json
import zipfile
from random import Random

from kube_addons import (
    Bucket,
    FluxObject,
    FluxSync,
    GitAuth,
    HelmOptions,
    Manifests,
    ManifestSource,
    OciRepository,
    Proxy,
    WriteOnly,
)
from kube_addons.sandbox._controllers import HOLD_ANNOTATION

from ..support import samples
from ..support.apps import set_variables, together, variable
from ..support.awkward import secret_of
from ..support.charts import Chart, annotated
from ..support.commands import helm_by_hand, printed_flags, run_printed
from ..support.edits import about, failure
from ..support.flux import BareFlux
from ..support.marks import slow
from ..support.side_by_side import PlanStops, SideBySide

AWKWARD = 'marker-ü,a=b\\ "${x}" {{ y }}\n'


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


def test_no_credential_of_flux_is_kept_or_printed(rig, engine):
    repository, (private_key, public_key) = rig.git.create("gitops"), samples.ssh_key_pair()
    names = ("age", "database", "registry", "bucket", "proxy", "slack", "hook")
    values = {name: f"the-{name}-value-{number}-0123456789" for number, name in enumerate(names)}
    watched = Watched(rig, key=private_key, kept="an-ordinary-sensitive-value", **values)

    def app(stack, cluster):
        hidden = {name: WriteOnly.variable(stack, name) for name in ("key", *names)}
        BareFlux(rig, "flux-system").app(
            rig.repository(),
            controllers=["notification"],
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
        )(stack, cluster)

    watched.deploy(app)
    rig.clone()
    assert rig.secret("sops-age") == {"age.agekey": values["age"]}
    variables = {"DATABASE": values["database"], "KEPT": "an-ordinary-sensitive-value"}
    assert rig.secret("cluster-variables") == variables | {
        f"{name}_quoted": f'"{text}"' for name, text in variables.items()
    }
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


@slow
def test_a_secret_keeps_its_uid_on_the_way_to_write_only_and_back_and_can_leave(rig, engine):
    watched = Watched(rig, v="the-same-value-all-along")
    plain = app_of(lambda stack: [secret(user="admin", password=variable(stack, "v", sensitive=True))])
    rig.apply(plain)
    before = rig.get("secret", "login", "default")["metadata"]["uid"], rig.secret("login", "default")
    assert "the-same-value" in rig.state() or base64.b64encode(b"the-same-value-").decode() in rig.state()

    # The plan that makes the change still holds the state before it.
    rig.apply(write_only())
    watched.deploy(write_only(revision=2))
    assert watched.found("the-same-value-all-along") == []
    assert (rig.get("secret", "login", "default")["metadata"]["uid"], rig.secret("login", "default")) == before

    rig.deploy(plain)
    assert (rig.get("secret", "login", "default")["metadata"]["uid"], rig.secret("login", "default")) == before
    assert rig.names("secrets") == ["login"]

    # The stack's last Secret leaves while it is write-only.
    rig.apply(write_only(revision=3))
    rig.deploy(app_of(lambda stack: [samples.config_map("other")]))
    assert rig.names("secrets") == []


def set_value(rig, name, value):
    rig.workspace.environment[f"TF_VAR_{name}_value"] = value


def hidden_secret(name, revision=1, key="password", type=None, **plain):
    """Its construct and Secret have that name, and its variable is named after them."""
    return app_of(
        lambda stack: [
            secret(type, name, **{key: WriteOnly.variable(stack, f"{name}_value", revision=revision)}, **plain)
        ],
        name,
    )


class TestEdits(SideBySide):
    def case_it_is_written_for_a_new_revision_and_not_for_a_new_value(self, rig):
        set_value(rig, "revised", "first")
        yield hidden_secret("revised", user="admin")
        set_value(rig, "revised", AWKWARD)
        yield hidden_secret("revised", user="admin")
        assert rig.secret("revised", "default") == {"user": "admin", "password": "first"}
        yield hidden_secret("revised", 2, user="admin")
        assert rig.secret("revised", "default") == {"user": "admin", "password": AWKWARD}

    def case_it_is_written_for_a_deleted_secret_and_for_a_new_key_at_a_lower_revision(self, rig):
        set_value(rig, "deleted", AWKWARD)
        yield hidden_secret("deleted", 2)
        rig.kubectl("delete", "secret", "deleted")
        yield hidden_secret("deleted", 2)
        assert rig.secret("deleted", "default") == {"password": AWKWARD}
        yield hidden_secret("deleted", key="token")
        assert rig.secret("deleted", "default") == {"token": AWKWARD}

    def case_a_secret_that_leaves_the_app_goes(self, rig):
        set_value(rig, "leaving", "a value")
        yield hidden_secret("leaving")
        yield app_of(
            lambda stack: [secret(name="other", a=variable(stack, "leaving_value", sensitive=True))], "leaving"
        )
        assert {"leaving", "other"}.intersection(rig.names("secrets")) == {"other"}

    def case_an_empty_value_stops_the_plan(self, rig):
        set_value(rig, "nothing", "")
        assert "nothing_value is empty" in (yield PlanStops(hidden_secret("nothing")))

    def case_one_key_stops_being_write_only_beside_another_and_is_then_dropped(self, rig):
        def app(**others):
            def objects(stack):
                values = {key: make(stack) for key, make in others.items()}
                return [secret(name="pair", a=WriteOnly.variable(stack, "pair_value"), **values)]

            return app_of(objects, "pair")

        for name in ("pair", "plain"):
            set_value(rig, name, "same")
        yield app(b=lambda stack: WriteOnly.variable(stack, "pair_value"))
        yield app(b=lambda stack: variable(stack, "plain_value", sensitive=True))
        assert rig.secret("pair", "default") == {"a": "same", "b": "same"}
        yield app()
        assert rig.secret("pair", "default") == {"a": "same"}

    def case_a_registrys_secret_follows_its_address_and_user(self, rig):
        set_value(rig, "registry", "a password")
        # The controller knows Docker Hub by its full name.
        for name, host, known_as in (("old", "example.com", "example.com"), ("new", "docker.io", "index.docker.io")):

            def objects(stack, name=name, host=host):
                password = WriteOnly.variable(stack, "registry_value")
                repository = OciRepository(url=f"oci://{host}/acme/a", username=name, password=password)
                return FluxObject.source("apps", repository, namespace="default")["items"][1:]

            yield app_of(objects, "registry")
            logins = json.loads(rig.secret("apps-registry", "default")[".dockerconfigjson"])["auths"]
            assert {key: login["username"] for key, login in logins.items()} == {known_as: name}

    def case_only_the_making_of_a_typed_secret_has_placeholders(self, rig):
        def app(label, certificate):
            def objects(stack):
                values = {"tls.crt": certificate(stack), "tls.key": WriteOnly.variable(stack, "tls_value")}
                return [{**secret("kubernetes.io/tls", **values), "metadata": {"name": "tls", "labels": {"a": label}}}]

            return app_of(objects, "tls")

        set_value(rig, "tls", "private")
        yield app("first", lambda stack: "public")
        # If a placeholder came back, the key would be lost, or be written again with this value.
        set_value(rig, "tls", "later")
        yield app("second", lambda stack: "renewed")
        assert rig.secret("tls", "default") == {"tls.crt": "renewed", "tls.key": "private"}
        yield app("second", lambda stack: WriteOnly.variable(stack, "tls_value"))
        assert rig.secret("tls", "default") == {"tls.crt": "later", "tls.key": "later"}

    def case_a_value_that_is_not_base64_or_is_too_long_stops_the_plan_and_is_not_printed(self, rig):
        def encoded(stack):
            return [samples.thing("v1", "Secret", "encoded", data={"a": WriteOnly.variable(stack, "encoded_value")})]

        def noise(size):
            return base64.b64encode(Random(0).randbytes(size)).decode()

        set_variables(rig.workspace, encoded_value="marker, and no base64")
        message = yield PlanStops(app_of(encoded, "encoded"))
        assert ("a of core/Secret/encoded is not base64" in message, "marker" in message) == (True, False)
        set_variables(rig.workspace, encoded_value=noise(500_000))
        assert "core/Secret/encoded are past the limit" in (yield PlanStops(app_of(encoded, "encoded")))
        set_variables(rig.workspace, encoded_value=noise(300_000))
        yield app_of(encoded, "encoded")
        assert rig.get("secret", "encoded", "default")["data"] == {"a": noise(300_000)}


@slow
def test_a_write_that_failed_is_tried_again_and_prints_no_value(rig):
    """One Secret is new, and the other has a new revision."""

    def app(**revisions):
        key, type = ".dockerconfigjson", "kubernetes.io/dockerconfigjson"
        return together(*(hidden_secret(name, revision, key, type) for name, revision in revisions.items()))

    watched = Watched(rig, old_value="{}")
    rig.apply(app(old=1))
    watched.set(old_value="marker-is-no-json", new_value="marker-is-no-json")
    for _ in range(2):
        watched.seen.append((message := failure(rig.load(app(old=2, new=1)).apply)).encode())
        assert ["is invalid" in about(name, message) for name in ("old", "new")] == [True, True]
    watched.set(old_value='{"a": 1}', new_value='{"a": 1}')
    rig.deploy(app(old=2, new=1))
    assert [rig.secret(name, "default") for name in ("old", "new")] == [{".dockerconfigjson": '{"a": 1}'}] * 2
    assert watched.found("marker-is-no-json") == []
    assert {("secrets", "old"), ("secrets", "new")}.isdisjoint(rig.deleted())


@slow
def test_it_takes_over_unread_moves_and_outlives_a_lost_state(rig):
    rig.kubectl("create", "secret", "generic", "login", "--from-literal=password=made-by-hand-long-ago")
    uid = rig.get("secret", "login", "default")["metadata"]["uid"]
    watched = Watched(rig, v="the-value-of-the-app")
    watched.deploy(write_only())
    assert watched.deploy(write_only(id="n")).changes == []

    rig.lose_state()
    watched.set(v="the-value-after-the-loss")
    watched.deploy(write_only())
    assert rig.secret("login", "default")["password"] == "the-value-after-the-loss"
    assert rig.get("secret", "login", "default")["metadata"]["uid"] == uid
    assert watched.found("made-by-hand-long-ago", "the-value-of-the-app", "the-value-after-the-loss") == []
    rig.apply(write_only(enabled=False))
    assert rig.names("secrets") == []


@slow
def test_a_charts_value_is_in_no_plan_or_state_after_a_failure_a_lost_state_or_a_move_to_a_manifest(rig):
    chart, value = Chart(rig), "the-value-in-a-chart"
    door = samples.dump([annotated(samples.load_balancer("door"), {HOLD_ANNOTATION: "true"})])
    contents = {
        "templates/login.yaml": f"{{{{- if .Values.own }}}}\n{secret_of('login', 'b64enc .Values.word')}{{{{- end }}}}",
        "templates/door.yaml": f"{{{{- if .Values.door }}}}\n{door}{{{{- end }}}}",
        "templates/account.yaml": samples.thing("v1", "ServiceAccount", "shop"),
    }
    chart.publish(contents)
    watched = Watched(rig, v=value)

    def app(own=True, door=False, **options):
        def build(stack, cluster):
            word = WriteOnly.variable(stack, "v")
            more = {
                "objects": [] if own else [secret(word=word)],
                "helm": HelmOptions(timeout_seconds=1 if door else 60),
            }
            chart.app(values={"word": word, "own": own, "door": door}, **more, **options)(stack, cluster)

        return build

    def stopped(app, step):
        watched.seen.append((message := failure(getattr(rig.load(app), step))).encode())
        watched.seen.append(rig.state().encode())
        return message

    assert "deadline exceeded" in stopped(app(door=True), "apply")
    watched.deploy(app())
    uid = rig.get("secret", "login", "shop")["metadata"]["uid"]
    assert "deadline exceeded" in stopped(app(door=True), "apply")
    assert run_printed(rig, stopped(app(), "plan")) == 1
    watched.deploy(app())
    assert (rig.get("service", "door", "shop"), chart.received()["word"]) == (None, value)

    # The provider would undo another version by itself, and would then leave the write-only value out.
    helm_by_hand(rig, "upgrade", "shop", chart.publish(contents, "2.0.0"), "--namespace=shop", "--reuse-values")
    rig.workspace.apply(*printed_flags(stopped(app(), "plan")))
    assert rig.secret("login", "shop") == {"word": value}

    rig.lose_state()
    watched.set(v=value)
    watched.deploy(app(take_over=True))
    assert run_printed(rig, stopped(app(own=False), "plan")) == 2
    watched.deploy(app(own=False))
    assert (rig.get("secret", "login", "shop")["metadata"]["uid"], rig.secret("login", "shop")) == (
        uid,
        {"word": value},
    )
    state = json.loads(rig.state())
    looked_up = [
        one["attributes"]["kind"] for item in state["resources"] if item["mode"] == "data" for one in item["instances"]
    ]
    assert (watched.found(value), "ConfigMap" in looked_up, "Secret" in looked_up) == ([], True, False)
