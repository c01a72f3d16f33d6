"""Drives a Git host's Publisher as Flux does, without the cluster's objects that make a plan slow."""

from kube_addons import RemovalPolicy
from kube_addons._apply.owner import Owner
from kube_addons._git.hosts.choice import host_of
from kube_addons._terraform.dependencies import dependencies
from kube_addons._terraform.expressions import fn, literal
from kube_addons._terraform.templates import template
from kube_addons_providers.framework import Construct

from . import samples
from .apps import late

HOSTS = ("github", "gitlab")
FOLDER = "clusters/test/flux-system"
FILES = [f"{FOLDER}/{name}.yaml" for name in ("first", "second")]


class Published:
    """A repository that gets a deploy key and two files. Each has its own name, which starts with its host's."""

    def __init__(self, rig, host, name):
        self.rig, self.host, self.name = rig, host, f"{host}-{name}"
        self.key = samples.ssh_key_pair()[1]

    @property
    def repository(self):
        return self.rig.git.find(self.name)

    @property
    def branches(self):
        return self.repository.line("branch", "--format=%(refname:short)").split()

    def app(self, *, id=None, keeps_key=False, depends_on=(), **options):
        """The options are the repository's. Like a generated one, the key is unknown to the plan that changes it."""
        id, key = id or self.name, self.key

        def build(stack, cluster):
            host = host_of(self.rig.repository(**{"name": self.name, "host": self.host, **options}))
            owner = Owner(Construct(stack, id), cluster, RemovalPolicy.RETAIN, True)
            owner.name_after("Flux", id)
            owner.depends_on = dependencies(owner, depends_on)
            publisher = host.publisher(owner, FOLDER)
            if keeps_key:
                publisher.forget_deploy_key()
            else:
                publisher.add_deploy_key(late(stack, f"{id}-key", key), title=id, writable=False, is_generated=False)
            if host.commits:
                found = publisher.read_file("current", f"{FOLDER}/theirs.yaml")
                owner.output("found", fn.jsonencode(found), "Someone else's file.")
            for number, path in enumerate(FILES):
                if host.commits:
                    publisher.commit_file(f"file{number}", template(path), literal(id), after=(), only_if=[])
                else:
                    publisher.forget_file(f"file{number}")

        return build


def files_of(repository, branch="main"):
    """But for the note that GitLab gets first."""
    names = repository.line("ls-tree", "-r", "--name-only", branch).split()
    return [name for name in names if "/.kube-addons-" not in name]
