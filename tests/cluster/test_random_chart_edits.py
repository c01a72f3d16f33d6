"""Random edits of two releases and a manifest. RANDOM_EDITS=<seeds>x<steps> sets the run of `make test-all`."""

from copy import deepcopy
from dataclasses import dataclass, field
from random import Random

import pytest

from kube_addons import HelmOptions
from kube_addons.sandbox import TerraformError
from kube_addons.sandbox._controllers import HOLD_ANNOTATION

from ..support import samples
from ..support.apps import manifests, together
from ..support.charts import CLAIM, KEEP, Chart, annotated, when
from ..support.commands import entries_in, live_diff, run_printed
from ..support.edits import failure
from ..support.marks import extra_case, slow
from ..support.random_edits import RBAC, SEEDS, STEPS

RELEASES, MANIFEST = ("east", "west"), "manifest"
OBJECTS = {
    "one": samples.config_map("one", "default", a="b"),
    "two": samples.config_map("two", "default", a="b"),
    "login": samples.thing("v1", "Secret", "login", "default", stringData={"a": "b"}),
    "reader": samples.thing(RBAC, "ClusterRole", "reader"),
    "web": samples.workload("web", "default"),
    "data": annotated(samples.thing("v1", "PersistentVolumeClaim", "data", "default", spec=CLAIM), KEEP),
}
KINDS = "configmaps,secrets,clusterroles,deployments,pvc"
DOOR = annotated(samples.load_balancer("door"), {HOLD_ANNOTATION: "true"})


@dataclass
class App:
    holders: dict = field(default_factory=dict)
    """By the name of each object."""
    retained: set = field(default_factory=set)
    settings: dict = field(
        default_factory=lambda: {name: {"version": 1, "size": 0, "enabled": True} for name in RELEASES}
    )
    failing: str | None = None

    @property
    def declared(self):
        return {name for name, holder in self.holders.items() if holder == MANIFEST or self.settings[holder]["enabled"]}

    def values(self, release):
        held = {name: True for name, holder in self.holders.items() if holder == release}
        return {**held, "size": self.settings[release]["size"], "door": self.failing == release}

    def build(self):
        own = [OBJECTS[name] for name, holder in self.holders.items() if holder == MANIFEST]
        retain = {"kube-addons/removal": "retain"}
        objects = [annotated(item, retain) if item["metadata"]["name"] in self.retained else item for item in own]
        releases = (
            Chart(name=name).app(
                version=f"{given['version']}.0.0",
                values=self.values(name),
                enabled=given["enabled"],
                take_over=True,
                helm=HelmOptions(timeout_seconds=1 if self.failing == name else 120),
            )
            for name, given in self.settings.items()
        )
        return together(manifests(objects), *releases)

    def edit(self, random):
        name, given = random.choice(list(OBJECTS)), self.settings[random.choice(RELEASES)]
        match random.choice(["place", "place", "place", "drop", "size", "version", "enabled"]):
            case "place":
                self.holders[name] = random.choice([*RELEASES, MANIFEST])
            case "drop":
                self.holders.pop(name, None)
            case "enabled":
                given["enabled"] = random.random() < 0.6
            case setting:
                given[setting] = random.randint(1, 2)


def diff_after_the_printed_steps(rig, app, deployed):
    """The app's diff, once its plan no longer stops."""
    for _ in range(4):
        try:
            rig.load(app.build())
            return entries_in(live_diff(rig, "--format=json"))
        except TerraformError as error:
            message = " ".join(str(error).split())
        moving = {name for name in OBJECTS if f"/{name} goes from a manifest" in message}
        print("  stopped; moving:", moving)
        if not moving:
            assert run_printed(rig, message), message
            continue
        # The step is to deploy them as retained in their manifest, which is all that this apply is for.
        first = deepcopy(deployed)
        first.holders |= dict.fromkeys(moving, MANIFEST)
        first.retained |= moving
        targets = [f"-target=kubectl_manifest.cluster__{OBJECTS[name]['kind']}__{name}" for name in moving]
        rig.load(first.build()).apply(*targets)
    raise AssertionError(f"The steps do not work: {message}")


@pytest.mark.parametrize(("seed", "steps"), [(0, 2), *(extra_case(seed, STEPS) for seed in range(1, SEEDS + 1))])
@slow
def test_no_edit_of_a_chart_loses_an_object_and_the_diff_names_all_that_is_deleted(rig, seed, steps):
    templates = {f"templates/{name}.yaml": when(name, item) for name, item in {**OBJECTS, "door": DOOR}.items()}
    for release in RELEASES:
        for version in (1, 2):
            own = {"templates/own.yaml": samples.config_map(f"of-version-{version}")}
            Chart(rig, release).publish(templates | own, f"{version}.0.0")
    random, app, deployed, uids = Random(seed), App(), App(), {}
    for step in range(steps):
        for _ in range(random.randint(1, 4) if step else 12):
            app.edit(random)
        enabled = [name for name in RELEASES if app.settings[name]["enabled"]]
        app.failing = random.choice(enabled) if enabled and random.random() < 0.25 else None
        print(step, app)
        foretold, seen = diff_after_the_printed_steps(rig, app, deployed), len(rig.requests())
        if app.failing:
            assert "deadline exceeded" in failure(rig.workspace.run, "apply", "plan")
        else:
            rig.workspace.run("apply", "plan")
            rig.assert_settled()
            assert [Chart(rig, name).received() for name in enabled] == list(map(app.values, enabled))
        requests = (
            item for item in rig.requests()[seen:] if item["verb"] == "delete" and item["responseStatus"]["code"] < 300
        )
        deleted = sorted(
            name
            for item in requests
            if not (name := item["objectRef"]["name"]).startswith(("sh.helm.", "kube-addons."))
        )
        named = (name for action, kind, name in foretold if action == "deleted" and kind != "Helm release")
        assert sorted(name.rpartition("/")[2] for name in named) == deleted

        live = {name: uid for (_, _, name), uid in rig.uids(KINDS).items() if name in OBJECTS}
        lasting = {name: uid for name, uid in uids.items() if name in app.declared or name == "data"}
        assert ({name: live.get(name) for name in lasting}, app.declared - live.keys()) == (lasting, set())
        uids, deployed = (
            {name: uid for name, uid in live.items() if name in app.declared or name == "data"},
            deepcopy(app),
        )
