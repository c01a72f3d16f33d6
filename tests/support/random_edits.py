"""An app of several Manifests, and the edits that a user makes to one."""

import os
from dataclasses import dataclass, field, replace

from kube_addons import RemovalPolicy

from . import samples

SEEDS, STEPS = map(int, os.environ.get("RANDOM_EDITS", "2x10").split("x"))
RBAC = "rbac.authorization.k8s.io/v1"
CLAIM = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
SCALING = {"scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "none"}, "maxReplicas": 3}
WIDGETS = samples.crd("Widget", "example.com", versions=("v1", "v2"))

SPELLINGS = {
    (spellings[0]["kind"], spellings[0]["metadata"]["name"]): spellings
    for spellings in (
        *([samples.config_map(name, place, a=str(place)) for place in (None, "default")] for name in ("one", "two")),
        [samples.thing("v1", "Secret", "password", place, stringData={"a": "b"}) for place in (None, "default")],
        [samples.thing(RBAC, "ClusterRole", "reader", place) for place in (None, "stray", "other")],
        [samples.thing(f"autoscaling/{v}", "HorizontalPodAutoscaler", "web", spec=SCALING) for v in ("v1", "v2")],
        [samples.thing(f"example.com/{v}", "Widget", "w", place) for v in ("v1", "v2") for place in (None, "default")],
        [samples.workload("web", place, annotations={"a": str(place)}) for place in (None, "default")],
        [samples.thing("v1", "PersistentVolumeClaim", "data", place, spec=CLAIM) for place in (None, "default")],
        [samples.thing("v1", "Namespace", "shop", place) for place in (None, "stray")],
        [samples.crd("Gadget", "example.com")],
    )
}
"""By kind and name, the ways to write one object."""

KINDS = "configmaps,secrets,clusterroles,hpa,widgets,deployments,pvc,namespaces,crds"
PROTECTED = ("Widget", "PersistentVolumeClaim", "Namespace", "CustomResourceDefinition")
PATHS = [f"{scope}{id}" for scope in ("", "east/", "east/inner/") for id in "abc"]


@dataclass(frozen=True)
class Options:
    url: bool = False
    enabled: bool = True
    removal: RemovalPolicy = RemovalPolicy.RETAIN


@dataclass
class App:
    constructs: dict[str, Options]
    places: dict[tuple[str, str], str] = field(default_factory=dict)
    """The path of each object's construct."""
    spellings: dict[tuple[str, str], dict] = field(default_factory=dict)

    @property
    def declared(self):
        return {name: self.constructs[path] for name, path in self.places.items() if self.constructs[path].enabled}

    def as_constructs(self):
        """As ``edits.several`` takes them."""
        return {
            path: {
                "objects": [self.spellings[name] for name, place in self.places.items() if place == path],
                **vars(options),
            }
            for path, options in self.constructs.items()
        }

    def change(self, path, **options):
        self.constructs[path] = replace(self.constructs[path], **options)


def add(app, random):
    name = random.choice(list(SPELLINGS))
    if name not in app.places:
        app.places[name], app.spellings[name] = random.choice(list(app.constructs)), random.choice(SPELLINGS[name])


def drop(app, random):
    app.places.pop(random.choice(list(SPELLINGS)), None)


def move(app, random):
    path = random.choice([*app.constructs, *app.constructs, *PATHS])
    app.constructs.setdefault(path, Options(url=random.random() < 0.5))
    for name in random.sample(list(app.places), min(len(app.places), random.randint(1, 3))):
        app.places[name] = path


def rename(app, random):
    """To another id or scope, or into a construct that exists."""
    former, path = random.choice(list(app.constructs)), random.choice(PATHS)
    options = app.constructs.pop(former)
    app.constructs.setdefault(path, options)
    app.places = {name: path if place == former else place for name, place in app.places.items()}


def respell(app, random):
    for name in random.sample(list(app.places), min(len(app.places), 3)):
        app.spellings[name] = random.choice(SPELLINGS[name])


def switch(app, random):
    """Disables or enables a construct, or changes its policy or the kind of its source."""
    path = random.choice(list(app.constructs))
    options = app.constructs[path]
    changes = [{"enabled": not options.enabled}, {"enabled": True}, {"url": not options.url}]
    app.change(path, **random.choice([*changes, {"removal": random.choice(list(RemovalPolicy))}]))


EDITS = [add, add, drop, move, move, rename, rename, respell, switch]
