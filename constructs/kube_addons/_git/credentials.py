"""Turns a GitAuth into the values of a Secret, making a key if asked."""

from collections.abc import Mapping
from typing import Literal

from kube_addons_providers.builtin import TerraformData
from kube_addons_providers.framework import ITerraformDependable
from kube_addons_providers.tls import DataTlsPublicKey, PrivateKey, TlsProvider

from .._kube.addon_site import AddonSite
from .._kube.apply import apply
from .._kube.bundle import Bundle
from .._kube.objects import secret_object
from .._options.mappings import present
from .._terraform.site import bare_reference, override
from .._terraform.templates import template
from .auth import Auth, Credentials, GeneratedKey


def make_credentials(site: AddonSite, auth: Auth, algorithm: Literal["ECDSA", "RSA"]) -> Credentials:
    """What the user gave, with the key that Terraform makes or the public half of the user's."""
    given = auth.credentials()
    secrets = present(private_key=given.ssh_key or given.app_key, token=given.token, cookies=given.cookies)
    for name, secret in secrets.items():
        site.warn_if_plain(f"auth's {name}", secret)
    # Also without a key: Terraform needs the provider to drop one that an earlier setting made.
    provider = site.provider(TlsProvider)
    if isinstance(auth, GeneratedKey):
        algorithm = auth.algorithm or algorithm
        rotation = site.declare("key_rotation", TerraformData(input=template(auth.rotation)))
        key = site.add(
            PrivateKey,
            "key",
            provider=provider,
            algorithm=template(algorithm),
            ecdsa_curve=template("P521") if algorithm == "ECDSA" else None,
            rsa_bits=4096 if algorithm == "RSA" else None,
        )
        override(key, "lifecycle.replace_triggered_by", [bare_reference(rotation)])
        keys = Credentials(ssh_key=key.private_key_pem, public_key=key.public_key_openssh)
    elif given.ssh_key:
        # The OpenSSH argument reads PEM too.
        supplied = site.add(DataTlsPublicKey, "key", provider=provider, private_key_openssh=template(given.ssh_key))
        keys = Credentials(ssh_key=given.ssh_key, public_key=supplied.public_key_openssh)
    else:
        return given
    site.output("public_key", template(str(keys.public_key)), "Give this SSH key access to the repository.")
    return keys


def apply_secret(
    site: AddonSite,
    auth: Auth,
    name: str,
    namespace: str,
    data: Mapping[str, str],
    after: list[ITerraformDependable],
) -> list[ITerraformDependable]:
    if auth.secret_name == name:
        # The user takes over what this add-on made, and it must keep working.
        site.forget("kubectl_manifest", "secret_config")
    if not data:
        return []
    return apply(Bundle(site, "secret").add_objects([secret_object(name, namespace, data)]), after=after)
