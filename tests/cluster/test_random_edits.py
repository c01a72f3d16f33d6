"""Random edits of an app, each applied to the cluster. RANDOM_EDITS=<seeds>x<steps> sets the run of `make test-all`."""

import json
import re
import signal
import subprocess
from random import Random

import pytest

from kube_addons import RemovalPolicy
from kube_addons.sandbox._processes import spawned

from ..support import random_edits
from ..support.cluster_view import STATE_INVENTORY
from ..support.commands import entries, planned_json
from ..support.edits import several
from ..support.marks import extra_case
from ..support.random_edits import EDITS, KINDS, PROTECTED, SEEDS, SPELLINGS, STEPS, WIDGETS, App, Options


class Watch:
    """Holds what must be true of the cluster after every apply, whether it succeeded or not."""

    def __init__(self, rig):
        self.rig = rig
        self.deletions = 0
        self.uids = {}
        self.protected = {}
        self.deletable = set()
        """What was declared under the policy DESTROY, at or since the last green apply."""
        self.unrecorded = set()
        """What an interrupted apply may have made, with no trace in the state. If it is dropped, it stays."""

    def live(self):
        objects = self.rig.items(KINDS)
        found = {(item["kind"], item["metadata"]["name"]): item["metadata"] for item in objects}
        return {
            name: item["uid"] for name, item in found.items() if name in SPELLINGS and "deletionTimestamp" not in item
        }

    def check(self, app, *, green):
        declared = {(f"{kind.lower()}s", name) for kind, name in app.declared}
        deleted = self.rig.deleted()
        assert declared.isdisjoint(deleted[self.deletions :])
        live, self.deletions = self.live(), len(deleted)
        destroyed = {name for name, options in app.declared.items() if options.removal is RemovalPolicy.DESTROY}
        kept = {name: uid for name, uid in self.uids.items() if name in app.declared}
        kept |= {name: uid for name, uid in self.protected.items() if name not in self.deletable}
        assert {name: live.get(name) for name in kept} == kept
        if green:
            assert app.declared.keys() <= live.keys()
            assert {name for name in live.keys() - app.declared.keys() if name[0] not in PROTECTED} <= self.unrecorded
            self.unrecorded -= app.declared.keys()
            self.rig.assert_settled()
        self.deletable = destroyed if green else self.deletable | destroyed
        self.uids = {name: uid for name, uid in live.items() if name in app.declared}
        self.protected = {name: uid for name, uid in live.items() if name[0] in PROTECTED}


def interrupt(rig, steps, how):
    """Ctrl-C or a kill, once the apply has begun that many changes."""
    options = {
        "cwd": rig.workspace.folder,
        "env": rig.workspace.environment,
        "stderr": subprocess.DEVNULL,
    }
    with spawned(["terraform", "apply", "-auto-approve", "-no-color"], stdout=subprocess.PIPE, **options) as process:
        begun = (line for line in process.stdout if re.search(r": (Creating|Modifying|Destroying)\.\.\.", line))
        for _ in zip(range(steps), begun, strict=False):
            pass
        process.send_signal(how)
        process.communicate()
    # The plan asks for these steps. A kill in the first seconds leaves a backend with no state.
    if "cluster___owner" not in rig.state():
        rig.kubectl("delete", "configmap", f"--selector={STATE_INVENTORY}")
    for resource in json.loads(rig.state() or "{}").get("resources", ()):
        for instance in resource["instances"]:
            if instance.get("status") == "tainted" and instance["attributes"].get("apply_only") is False:
                print("  untainting", resource["name"])
                rig.workspace.run("untaint", f"{resource['type']}.{resource['name']}")


def apply_as_foretold(rig, foretold):
    """What the diff calls deleted is exactly what the audit log shows deleted."""
    seen = len(rig.requests())
    rig.workspace.run("apply", "plan")
    deletes = [
        item for item in rig.requests()[seen:] if item["verb"] == "delete" and item["responseStatus"]["code"] < 300
    ]
    deleted = [(item["objectRef"]["resource"], item["objectRef"]["name"]) for item in deletes]
    # The state's own inventory goes with its last add-on, and is no object of the app.
    deleted = [(kind, name) for kind, name in deleted if not name.startswith("kube-addons.state-")]
    named = [(f"{kind.lower()}s", name.rpartition("/")[2]) for _, action, kind, name in foretold if action == "deleted"]
    print("  deleted:", deleted)
    assert sorted(named) == sorted(deleted)


@pytest.mark.parametrize(("seed", "steps"), [(0, 4), *(extra_case(seed, STEPS) for seed in range(SEEDS))])
def test_no_edit_loses_an_object_and_a_green_apply_settles(rig, seed, steps):
    rig.apply_as("test", WIDGETS)
    random, watch, app = Random(seed), Watch(rig), App({"a": Options(), "b": Options(url=True)})
    for _ in range(20):
        random_edits.add(app, random)
    for step in range(steps):
        edits = random.choices(EDITS, k=random.randint(1, 4)) if step else []
        for edit in edits:
            edit(app, random)
        print(step, [edit.__name__ for edit in edits], app.constructs, app.places)
        if random.random() < 0.25:
            rig.load(several(rig, app.as_constructs()))
            how = random.choice([signal.SIGINT, signal.SIGKILL])
            interrupt(rig, random.randint(1, 12), how)
            watch.unrecorded |= app.declared.keys()
            watch.check(app, green=False)
            continue
        rig.load(several(rig, app.as_constructs()))
        apply_as_foretold(rig, entries(planned_json(rig)))
        watch.check(app, green=True)
