"""Flux's root from Git, OCI and buckets, on the real CRDs."""

import json

from kube_addons import (
    Bucket,
    CloudIdentity,
    Flux,
    FluxInstall,
    FluxSync,
    GitAuth,
    GitRepository,
    OciRepository,
    Proxy,
    Signature,
)

from ..support.apps import documents, late, set_variables, variable
from ..support.edits import failure
from ..support.flux_objects import APPS, CA, COSIGN_KEY, DIGEST, OPENPGP_KEY, PROXY
from ..support.played_flux import PlayedFlux

ROOT = "kustomizations.kustomize.toolkit.fluxcd.io"
INSTALL = FluxInstall(components=["source-controller", "kustomize-controller"], network_policy=False)
GIT = GitRepository(url="https://example.com/gitops.git")


def flux(options):
    """``options`` takes the stack and a sensitive token."""
    return lambda stack, cluster: Flux(
        stack,
        "flux",
        cluster=cluster,
        wait=False,
        **{"install": INSTALL, **options(stack, variable(stack, "secret", sensitive=True))},
    )


def deploy(rig, kind, options):
    """Gives the spec of the root's source."""
    set_variables(rig.workspace, secret='marker "1"')
    assert "marker" not in rig.deploy(flux(options))
    assert rig.get(ROOT, "flux-system")["spec"]["sourceRef"] == {"kind": kind, "name": "flux-system"}
    return rig.get(kind, "flux-system")["spec"]


def created_before_the_source(rig, plural):
    applied = [(r["objectRef"]["resource"], r["objectRef"].get("name")) for r in rig.requests() if r["verb"] == "patch"]
    return {name for resource, name in applied[: applied.index((plural, "flux-system"))] if resource == "secrets"}


def test_an_oci_root_is_verified_from_its_first_sync_and_becomes_a_bucket(rig):
    sync = FluxSync(
        semver="1.x", verify=Signature.cosign([COSIGN_KEY, COSIGN_KEY + "\n"]), ca_certificate=CA, proxy=PROXY
    )
    spec = deploy(
        rig,
        "OCIRepository",
        lambda stack, secret: {
            "repository": OciRepository(
                url=late(stack, "url", "oci://r.example.com:5000/a"), username="u", password=secret
            ),
            "sync": sync,
        },
    )
    assert (spec["ref"], spec["verify"]) == (
        {"semver": "1.x"},
        {"provider": "cosign", "secretRef": {"name": "flux-system-signers"}},
    )
    named = {spec[field]["name"] for field in ("secretRef", "certSecretRef", "proxySecretRef")}
    assert created_before_the_source(rig, "ocirepositories") == {*named, "flux-system-signers"}
    assert sorted(rig.secret("flux-system-signers")) == ["key-1.pub", "key-2.pub"]
    assert (rig.secret("flux-system-ca"), rig.secret("flux-system-proxy")) == (
        {"ca.crt": CA},
        {"address": PROXY.address},
    )
    flags = ("--url=r.example.com:5000", "--username=u", '--password=marker "1"', "--export")
    (expected,) = documents(rig.sandbox.run("flux", "create", "secret", "oci", "login", *flags))
    assert rig.get("secret", "flux-system-registry")["type"] == expected["type"]
    assert json.loads(rig.secret("flux-system-registry")[".dockerconfigjson"]) == json.loads(
        expected["stringData"][".dockerconfigjson"]
    )
    assert "flux_files" not in rig.workspace.outputs()

    # The user takes the Secret over.
    kept = OciRepository(url=APPS.url, existing_secret="flux-system-registry")
    spec = deploy(rig, "OCIRepository", lambda *_: {"repository": kept, "sync": FluxSync(digest=DIGEST)})
    assert (spec["ref"], "verify" in spec, rig.names("secrets")) == (
        {"digest": DIGEST},
        False,
        ["flux-system-registry"],
    )

    root = rig.uids(ROOT)
    spec = deploy(
        rig,
        "Bucket",
        lambda _, secret: {
            "repository": Bucket(
                name="apps", endpoint="s3.example.com", prefix="a/", access_key="id", secret_key=secret
            )
        },
    )
    assert (spec["bucketName"], spec["prefix"], rig.uids(ROOT)) == ("apps", "a/", root)
    assert rig.secret(spec["secretRef"]["name"]) == {"accesskey": "id", "secretkey": 'marker "1"'}


def test_a_cloud_identity_goes_to_source_controller_and_needs_no_secret(rig):
    client = "11111111-2222-3333-4444-555555555555"
    bucket = Bucket(name="apps", endpoint="https://acme.blob.core.windows.net", identity=CloudIdentity.azure(client))
    assert deploy(rig, "Bucket", lambda *_: {"repository": bucket})["provider"] == "azure"
    pod = rig.get("deployment", "source-controller")["spec"]["template"]["metadata"]
    assert pod["labels"]["azure.workload.identity/use"] == "true"

    role = "arn:aws:iam::111122223333:role/flux"
    spec = deploy(
        rig,
        "OCIRepository",
        lambda stack, _: {
            "repository": OciRepository(url=APPS.url, identity=CloudIdentity.eks(late(stack, "role", role)))
        },
    )
    annotations = rig.get("serviceaccount", "source-controller")["metadata"]["annotations"]
    assert (spec["provider"], spec["ref"], rig.names("secrets")) == ("aws", {"tag": "latest"}, [])
    assert (annotations["eks.amazonaws.com/role-arn"], "azure.workload.identity/client-id" in annotations) == (
        role,
        False,
    )


def test_a_git_root_is_verified_through_a_proxy_and_flux_lets_go_of_both(rig):
    def options(_, secret):
        proxy = Proxy(address=PROXY.address, username="u", password=secret)
        sync = FluxSync(tag="v1", verify=Signature.openpgp([OPENPGP_KEY]), ca_certificate=CA, proxy=proxy)
        return {"repository": GIT, "auth": GitAuth.token(secret), "sync": sync, **owned_by_flux}

    owned_by_flux = {"kustomization": "resources: [gotk-components.yaml, gotk-sync.yaml]\n"}
    spec = deploy(rig, "GitRepository", options)
    assert spec["verify"] == {"mode": "Tag", "secretRef": {"name": "flux-system-signers"}}
    assert created_before_the_source(rig, "gitrepositories") == {
        "flux-system",
        "flux-system-signers",
        "flux-system-proxy",
    }
    assert rig.secret() == {"username": "git", "password": 'marker "1"', "ca.crt": CA}
    assert rig.secret("flux-system-signers") == {"key-1.asc": OPENPGP_KEY}

    # A field that stayed would name a Secret that is gone, and Flux could never fetch the commit that drops it.
    played = PlayedFlux(rig)
    played.commit()
    played.reconcile()
    spec = deploy(rig, "GitRepository", lambda *_: {"repository": GIT, **owned_by_flux})
    assert (spec.keys() & {"verify", "proxySecretRef", "secretRef"}, rig.names("secrets")) == (set(), [])


def test_a_root_that_syncs_another_artifact_or_kind_stops_the_plan(rig):
    deploy(rig, "OCIRepository", lambda *_: {"repository": APPS})
    rig.start_over()
    set_variables(rig.workspace, secret="")
    for repository, live in (
        (OciRepository(url="oci://r.example.com/other"), "r.example.com/apps"),
        (Bucket(name="apps", provider="aws"), "the OCIRepository flux-system"),
        (GIT, "the OCIRepository flux-system"),
    ):
        message = failure(rig.load(flux(lambda *_, repository=repository: {"repository": repository})).plan)
        assert f"syncs /clusters/test of {live}, and flux would point it at" in message
    deploy(rig, "OCIRepository", lambda *_: {"repository": APPS})
