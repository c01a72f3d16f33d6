"""The versions of Terraform and of the providers that a stack asks for.

In CDKTF the last provider in the tree sets the version for the whole stack, and a prebuilt one names one exact version.
So these are written after all else: the user's own pin if there is one, and otherwise the library's range.
"""

from kube_addons_providers.elements import Writer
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


class Versions:
    def __init__(self, stack: TerraformStack) -> None:
        self._stack = stack
        self.own_providers: list[TerraformProvider] = []
        """The providers that the library has made. Their versions are no pins."""
        self.needs_write_only = False

    def write_last(self) -> None:
        """Adds the element that writes the versions. Call it once the app is whole, so that it wins over all others."""
        if self._stack.node.try_find_child("kube-addons-versions") is None:
            Writer(self._stack, "kube-addons-versions", self._write)

    def _write(self, is_preparing: bool) -> dict[str, object]:
        ranges, pins = {}, {}
        for provider in self._stack.all_providers():
            name = provider.terraform_resource_type
            if any(provider is own for own in self.own_providers) or type(provider).__module__.startswith(_NO_PIN):
                ranges[name] = RANGES.get(name)
            elif metadata := provider.terraform_generator_metadata:
                pins[name] = metadata.provider_version or metadata.provider_version_constraint
        versions = {
            name: {"version": version} for name, default in ranges.items() if (version := pins.get(name) or default)
        }
        terraform = WITH_WRITE_ONLY if self.needs_write_only else TERRAFORM
        return {"terraform": {"required_version": terraform, "required_providers": versions}}
