"""Unit tests for your own stacks: their objects, releases and modules as plain data.

Example::

    from kube_addons.testing import Template

    template = Template.from_stack(stack)
    template.objects.find(kind="StorageClass", parameters={"encrypted": "true"})

It needs neither Terraform nor a cluster.
"""

from ._matching import ABSENT, Items
from ._template import Template

__all__ = ["ABSENT", "Items", "Template"]
