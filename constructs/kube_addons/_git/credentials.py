"""Turns a GitAuth into the values of a Secret, making a key if asked."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from kube_addons_providers.builtin import TerraformData
from kube_addons_providers.framework import ITerraformDependable
from kube_addons_providers.tls import DataTlsPublicKey, PrivateKey, TlsProvider

from .._kube.addon import AddonSite
from .._kube.apply import apply
from .._kube.bundle import Bundle
from .._kube.objects import secret_object
from .._terraform.templates import template
from .auth import SECRET_VALUES, GitAuth


@dataclass(frozen=True, repr=False)
class Credentials:
    values: Mapping[str, str]
    """The values of the GitAuth, with ``private_key`` and ``public_key`` for an SSH key."""

    @property
    def public_key(self) -> str | None:
        return self.values.get("public_key")

    def under(self, secret_keys: Mapping[str, str]) -> dict[str, str]:
        """The values that there are, under the keys that a controller reads."""
        return {key: self.values[name] for name, key in secret_keys.items() if name in self.values}


def make_credentials(site: AddonSite, auth: GitAuth, algorithm: Literal["ECDSA", "RSA"]) -> Credentials:
    values = dict(auth._values)
    for name in SECRET_VALUES:
        if name in values:
            site.warn_if_plain(f"auth's {name}", values[name])
    # Also without a key: Terraform needs the provider to drop one that an earlier setting made.
    provider = site.provider(TlsProvider)
    if auth._method == "generated_key":
        site.declare(TerraformData, "key_rotation", input=template(values["rotation"]))
        key = site.add(
            PrivateKey,
            "key",
            provider=provider,
            algorithm=algorithm,
            ecdsa_curve="P521" if algorithm == "ECDSA" else None,
            rsa_bits=4096 if algorithm == "RSA" else None,
        )
        key.add_override("lifecycle.replace_triggered_by", [f"terraform_data.{site.name_of('key_rotation')}"])
        values.update(private_key=key.private_key_pem, public_key=key.public_key_openssh)
    elif auth._method == "ssh_key":
        # The OpenSSH argument reads PEM too.
        supplied = site.add(
            DataTlsPublicKey, "key", provider=provider, private_key_openssh=template(values["private_key"])
        )
        values["public_key"] = supplied.public_key_openssh
    if "public_key" in values:
        site.output("public_key", values["public_key"], "Give this SSH key access to the repository.")
    return Credentials(values)


def apply_secret(
    site: AddonSite,
    auth: GitAuth,
    name: str,
    namespace: str,
    data: Mapping[str, str],
    after: list[ITerraformDependable],
) -> list[ITerraformDependable]:
    if auth._existing_secret == name:
        # The user takes over what this add-on made, and it must keep working.
        site.forget("kubectl_manifest", "secret_config")
    if not data:
        return []
    return apply(Bundle(site, "secret").add_objects([secret_object(name, namespace, data)]), after=after)
