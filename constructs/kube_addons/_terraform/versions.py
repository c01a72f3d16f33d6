"""The versions of Terraform and of the providers that a stack asks for.

In CDKTF the last provider in the tree sets the version for the whole stack, and a prebuilt one names one exact version.
So these are written after all else: the user's own pin if there is one, and otherwise the library's range.
"""

from weakref import WeakKeyDictionary, WeakSet

from kube_addons_providers.elements import LateBlocks
from kube_addons_providers.framework import TerraformProvider, TerraformStack

# The function `issensitive` needs Terraform 1.8. OpenTofu has all that the library needs from 1.10.
TERRAFORM = ">= 1.8.0"
WITH_WRITE_ONLY = ">= 1.11.0"

# These releases of the github provider turn a new repository's vulnerability alerts off. Each minor release is listed
# with the number of its patch releases.
_GITHUB_WITHOUT_ALERTS = {"6.7": 6, "6.8": 4, "6.9": 2, "6.10": 3}
_GITHUB_LEFT_OUT = [
    *(f"{minor}.{patch}" for minor, count in _GITHUB_WITHOUT_ALERTS.items() for patch in range(count)),
    # This release fails on a private repository that may not be forked.
    "6.11.0",
]

RANGES = {
    # Releases after 6.13 refuse an owner that does not exist, on which `github/branch.py` relies.
    "github": ", ".join([">= 5.45.0", *(f"!= {version}" for version in _GITHUB_LEFT_OUT), "< 6.14.0"]),
    # The next two, 3.1.2 and 3.2.0, refuse any chart whose schema has a remote $ref.
    "helm": ">= 3.1.1, < 3.1.2",
    "kubernetes": ">= 2.38.0, < 4.0.0",
    "tls": ">= 4.1.0, < 5.0.0",
}

# The prebuilt github package is for a release that crashes when a lookup finds nothing, so it is never meant as a pin.
_NO_PIN = "cdktf_cdktf_provider_github."

_own: WeakKeyDictionary[TerraformStack, list[TerraformProvider]] = WeakKeyDictionary()
_with_write_only: WeakSet[TerraformStack] = WeakSet()


def require(stack: TerraformStack, *own_providers: TerraformProvider) -> None:
    """Has the stack ask for the library's versions. Call it for each stack, and with each provider that it makes."""
    if stack not in _own:
        own = _own[stack] = []
        LateBlocks(stack, "kube-addons-before-versions", lambda: _append_versions(stack, own))
    _own[stack] += own_providers


def require_write_only(stack: TerraformStack) -> None:
    _with_write_only.add(stack)


def _append_versions(stack: TerraformStack, own: list[TerraformProvider]) -> dict[str, object]:
    """Adds the element that writes the versions at the end of the stack, so that it wins over every provider.

    CDKTF calls each element twice at synth. The first time, the app is complete and the tree can still grow.
    """
    if stack.node.try_find_child("kube-addons-versions") is None:
        LateBlocks(stack, "kube-addons-versions", lambda: _versions(stack, own))
    return {}


def _versions(stack: TerraformStack, own: list[TerraformProvider]) -> dict[str, object]:
    ranges, pins = {}, {}
    for provider in stack.all_providers():
        name = provider.terraform_resource_type
        if any(provider is mine for mine in own) or type(provider).__module__.startswith(_NO_PIN):
            ranges[name] = RANGES.get(name)
        elif metadata := provider.terraform_generator_metadata:
            pins[name] = metadata.provider_version or metadata.provider_version_constraint
    versions = {
        name: {"version": version} for name, default in ranges.items() if (version := pins.get(name) or default)
    }
    terraform = WITH_WRITE_ONLY if stack in _with_write_only else TERRAFORM
    return {"terraform": {"required_version": terraform, "required_providers": versions}}
