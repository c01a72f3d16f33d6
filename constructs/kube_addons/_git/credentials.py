"""Turns a GitAuth into the values of a Secret, making a key if asked."""

from typing import Literal

from kube_addons_providers.builtin import TerraformData
from kube_addons_providers.framework import ITerraformDependable
from kube_addons_providers.tls import DataTlsPublicKey, PrivateKey, TlsProvider

from .._kube.addon_site import AddonSite
from .._kube.apply import apply
from .._kube.bundle import Bundle
from .._kube.objects import Object
from .._options.errors import ConfigError
from .._options.write_only import WriteOnly
from .._terraform.expressions import SELF, fn
from .._terraform.memory import NOW, is_new, remembered
from .._terraform.site import Dependencies, bare_reference, override, reference
from .._terraform.templates import condition, template
from .auth import Auth, Credentials, GeneratedKey


def make_credentials(site: AddonSite, auth: Auth, algorithm: Literal["ECDSA", "RSA"]) -> Credentials:
    """What the user gave, with the key that Terraform makes or the public half of the user's."""
    given = auth.credentials()
    for option, secret in given.secrets().items():
        site.warn_if_plain(option, secret)
    # Also without a key: Terraform needs the provider to drop one that an earlier setting made.
    provider = site.provider(TlsProvider)
    if isinstance(auth, GeneratedKey):
        keys = _generate(site, auth, auth.algorithm or algorithm)
    elif given.ssh_key is None:
        return given
    elif given.public_key is not None:
        keys = given
    elif isinstance(given.ssh_key, WriteOnly):
        raise ConfigError("Terraform cannot read a WriteOnly key; pass its public half too, as public_key=.")
    else:
        # The OpenSSH argument reads PEM too.
        supplied = site.add(DataTlsPublicKey, "key", provider=provider, private_key_openssh=template(given.ssh_key))
        keys = Credentials(ssh_key=given.ssh_key, public_key=supplied.public_key_openssh)
    site.output("public_key", template(str(keys.public_key)), "Give this SSH key access to the repository.")
    if keys.next_public_key is not None:
        site.output("next_public_key", template(keys.next_public_key), "Give it access before you raise generation.")
    return keys


def _generate(site: AddonSite, auth: GeneratedKey, algorithm: str) -> Credentials:
    rotation = site.declare("key_rotation", TerraformData(input=template(auth.rotation)))

    def key_of(generation: int) -> PrivateKey:
        key = site.add(
            PrivateKey,
            # The first is the key that an app without generations has.
            "key" if generation == 1 else f"key_{generation}",
            provider=site.provider(TlsProvider),
            algorithm=template(algorithm),
            ecdsa_curve=template("P521") if algorithm == "ECDSA" else None,
            rsa_bits=4096 if algorithm == "RSA" else None,
        )
        override(key, "lifecycle.replace_triggered_by", [bare_reference(rotation)])
        return key

    _refuse_unannounced_key(site, auth)
    key = key_of(auth.generation or 1)
    following = None if auth.generation is None else key_of(auth.generation + 1).public_key_openssh
    return Credentials(ssh_key=key.private_key_pem, public_key=key.public_key_openssh, next_public_key=following)


def _refuse_unannounced_key(site: AddonSite, auth: GeneratedKey) -> None:
    """A generation that the last deploy did not make has a key that no host knows, and the one in use would be lost."""
    in_use = str(auth.generation or 1)
    shown = [in_use] if auth.generation is None else [in_use, str(auth.generation + 1)]
    made = site.declare("key_generations", remembered(NOW, for_each=fn.toset(shown)))
    was_shown = condition(
        is_new(SELF.attr("input")) | ~is_new(reference(made).at(in_use).attr("input")),
        f"The key of generation {in_use} is new, so no repository knows it, and the key in use would be lost. Keep "
        "generation as it was deployed, or raise it by one. To start again with new keys, change rotation too.",
    )
    site.declare("key_since", remembered(NOW, until_changed=[template(auth.rotation)], only_if=[was_shown]))
    site.helpers |= {"key_generations", "key_since"}


def apply_secret(site: AddonSite, auth: Auth, secret: Object, after: Dependencies) -> list[ITerraformDependable]:
    """One with no data is left out."""
    # Also without a Secret: an earlier setting may have made one.
    site.cluster.expect_secrets()
    if auth.secret_name == secret["metadata"]["name"]:
        # The user takes over what this add-on made, and it must keep working.
        site.forget("kubectl_manifest", "secret_config")
    if not secret["data"]:
        return []
    return apply(Bundle(site, "secret").add_objects([secret]), after=after)
