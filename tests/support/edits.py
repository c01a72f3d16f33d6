"""Apps of several Manifests, and what a plan says when it stops."""

import re

import pytest
from constructs import Construct

from kube_addons import Manifests, ManifestSource
from kube_addons.sandbox import TerraformError

from . import samples


def scope_of(stack, path):
    """The construct in which ``a/b/c`` is ``c``."""
    scope = stack
    for id in path.split("/")[:-1]:
        scope = scope.node.try_find_child(id) or Construct(scope, id)
    return scope


def several(rig, constructs, *, url=False):
    """``constructs`` maps each path to its objects, or to the options of its Manifests with ``objects`` among them."""

    def app(stack, cluster):
        for path, given in constructs.items():
            options = dict(given) if isinstance(given, dict) else {"objects": given}
            objects = options.pop("objects")
            source = ManifestSource.objects(objects)
            if options.pop("url", url) and objects:
                rig.mirror.add(f"https://example.com/{path}.yaml", samples.dump(objects))
                source = ManifestSource.url(f"https://example.com/{path}.yaml")
            Manifests(scope_of(stack, path), path.rpartition("/")[2], cluster=cluster, source=source, **options)

    return app


def failure(step, *arguments):
    """The message with which the step fails, on one line: Terraform wraps it."""
    with pytest.raises(TerraformError) as error:
        step(*arguments)
    return " ".join(str(error.value).split())


def about(name, message):
    """Those errors of a message that name a resource with that namespace or name in its address."""
    return " ".join(error for error in message.split("Error: ") if re.search(rf"[._]{name}[_,]", error))
