"""Turns a GitAuth into the values of a Secret, making a key if asked."""

from typing import Literal, cast

from kube_addons_providers.builtin import TerraformData
from kube_addons_providers.tls import DataTlsPublicKey, PrivateKey, TlsProvider

from .._apply.apply import apply
from .._apply.owner import Owner
from .._objects.identity import NAMESPACE_KEY, object_key
from .._objects.objects import Object
from .._options.errors import ConfigError
from .._options.write_only import WriteOnly
from .._terraform.blocks import bare_reference, reference
from .._terraform.expressions import SELF, fn, literal
from .._terraform.memory import NONCE, remembered
from .._terraform.specs import Dependencies
from .._terraform.templates import condition, template
from .auth import Auth, Credentials, GeneratedKey
from .hosts.host import Host, Publisher


def make_credentials(owner: Owner, auth: Auth, algorithm: Literal["ECDSA", "RSA"]) -> Credentials:
    """What the user gave, with the key that Terraform makes or the public half of the user's."""
    given = auth.credentials()
    for option, secret in given.secrets().items():
        owner.warn_if_plain(option, secret)
    # Also without a key: Terraform needs the provider to drop one that an earlier setting made.
    provider = owner.provider(TlsProvider)
    if isinstance(auth, GeneratedKey):
        keys = _generate(owner, auth, auth.algorithm or algorithm)
    elif given.ssh_key is None:
        return given
    elif given.public_key is not None:
        keys = given
    elif isinstance(given.ssh_key, WriteOnly):
        raise ConfigError("Terraform cannot read a WriteOnly key; pass its public half too, as public_key=.")
    else:
        # The OpenSSH argument reads PEM too.
        supplied = owner.add(DataTlsPublicKey, "key", provider=provider, private_key_openssh=template(given.ssh_key))
        keys = Credentials(
            ssh_key=given.ssh_key, public_key=cast(DataTlsPublicKey, supplied.construct).public_key_openssh
        )
    owner.output("public_key", template(str(keys.public_key)), "Give this SSH key access to the repository.")
    if keys.next_public_key is not None:
        owner.output("next_public_key", template(keys.next_public_key), "Give it access before you raise generation.")
    return keys


def _generate(owner: Owner, auth: GeneratedKey, algorithm: str) -> Credentials:
    rotation = owner.declare("key_rotation", TerraformData(input=template(auth.rotation)))

    def key_of(generation: int) -> PrivateKey:
        key = owner.add(
            PrivateKey,
            # The first is the key that an app without generations has.
            "key" if generation == 1 else f"key_{generation}",
            provider=owner.provider(TlsProvider),
            algorithm=template(algorithm),
            ecdsa_curve=template("P521") if algorithm == "ECDSA" else None,
            rsa_bits=4096 if algorithm == "RSA" else None,
        )
        key.more["lifecycle.replace_triggered_by"] = [bare_reference(rotation)]
        return cast(PrivateKey, key.construct)

    _refuse_unannounced_key(owner, auth)
    key = key_of(auth.generation or 1)
    following = None if auth.generation is None else key_of(auth.generation + 1).public_key_openssh
    return Credentials(ssh_key=key.private_key_pem, public_key=key.public_key_openssh, next_public_key=following)


def _refuse_unannounced_key(owner: Owner, auth: GeneratedKey) -> None:
    """A generation that the last deploy did not make has a key that no host knows, and the one in use would be lost."""
    in_use, rotation = auth.generation or 1, [template(auth.rotation)]
    shown = [in_use] if auth.generation is None else [in_use, in_use + 1]
    # Each key's record says which plan made it, and which generation was in use then.
    birth = literal({"plan": NONCE, "in_use": in_use})
    births = owner.declare(
        "key_births", remembered(birth, for_each=fn.toset(list(map(str, shown))), until_changed=rotation)
    )
    of_key = reference(births).at(str(in_use)).attr("input")
    was_shown = condition(
        of_key.attr("plan").equals(SELF.attr("input")) | of_key.attr("in_use").differs_from(in_use),
        f"The key of generation {in_use} is new, so no repository knows it, and the key in use would be lost. Keep "
        "generation as it was deployed, or raise it by one. To start again with new keys, change rotation too.",
    )
    owner.declare("first_key", remembered(NONCE, until_changed=rotation, only_if=[was_shown]))
    owner.helpers |= {"key_births", "first_key"}


def apply_secret(owner: Owner, auth: Auth, secret: Object, after: Dependencies) -> Dependencies:
    """Applies the Secret, unless it has no data.

    A new key replaces the deploy key, and locks the engine out until this Secret has it. So the Secret waits for
    nothing that is slow or may fail: only for ``after``, which should be the deploy key, and for its namespace.
    """
    namespace = owner.objects.get(NAMESPACE_KEY + owner.known("namespace", secret["metadata"]["namespace"]))
    if owner.known("the existing Secret's name", auth.secret_name) == secret["metadata"]["name"]:
        # The user takes over what this add-on made, and it must keep working.
        owner.inventory.left_alone.add(object_key(secret))
    return apply(
        owner, "secret", [secret] if secret["data"] else [], after=[*after, *(namespace.elements if namespace else ())]
    )


def give_access(
    host: Host, publisher: Publisher, auth: Auth, credentials: Credentials, *, title: str, writable: bool, secret: str
) -> None:
    """Adds the deploy key. ``secret`` names the Secret that the add-on would make."""
    if credentials.public_key is not None and host.adds_key:
        is_generated = isinstance(auth, GeneratedKey)
        publisher.add_deploy_key(credentials.public_key, title=title, writable=writable, is_generated=is_generated)
    elif not host.adds_key or auth.secret_name == secret:
        # The user takes over the key or its Secret, and it must keep working.
        publisher.forget_deploy_key()
