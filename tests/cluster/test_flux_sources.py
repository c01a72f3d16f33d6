"""Flux's root from Git, OCI and buckets, and its settings, on the real CRDs."""

import json

from kube_addons import Bucket, CloudIdentity, FluxSync, GitAuth, OciRepository, Proxy, Signature

from ..support.apps import documents, late, set_variables, variable
from ..support.flux import ROOT, BareFlux, SmallFlux, real_crds
from ..support.flux_objects import APPS, CA, COSIGN_KEY, DIGEST, OPENPGP_KEY, PROXY
from ..support.played_flux import PlayedFlux
from ..support.side_by_side import SideBySide


def on_real_crds(rig, name, *kinds, size=BareFlux):
    return size(rig, name, crds=real_crds("Kustomization", *kinds))


def deploy(flux, kind, options):
    """``options`` takes the stack and a sensitive token. This gives the spec of the root's source."""
    secret = f"{flux.name}_secret"

    def app(stack, cluster):
        # The cases point Flux at other sources on purpose.
        flux.app(take_over=True, **options(stack, variable(stack, secret, sensitive=True)))(stack, cluster)

    set_variables(flux.rig.workspace, **{secret: 'marker "1"'})
    printed = yield app
    assert "marker" not in printed
    assert flux.get(ROOT)["spec"]["sourceRef"] == {"kind": kind, "name": flux.name}
    return flux.get(kind)["spec"]


def created_before_the_source(flux, plural):
    applied = [(resource, name) for _, resource, name in flux.rig.writes(flux.name)]
    return {name for resource, name in applied[: applied.index((plural, flux.name))] if resource == "secrets"}


class TestSources(SideBySide):
    def case_an_oci_root_is_verified_from_its_first_sync_and_the_user_takes_its_secret_over(self, rig):
        flux = on_real_crds(rig, "oci", "OCIRepository")

        def options(stack, secret):
            url, keys = late(stack, "url", "oci://r.example.com:5000/a"), [COSIGN_KEY, COSIGN_KEY + "\n"]
            sync = FluxSync(semver="1.x", verify=Signature.cosign(keys), ca_certificate=CA, proxy=PROXY)
            return {"repository": OciRepository(url=url, username="u", password=secret), "sync": sync}

        spec = yield from deploy(flux, "OCIRepository", options)
        verify = {"provider": "cosign", "secretRef": {"name": "oci-signers"}}
        assert (spec["ref"], spec["verify"]) == ({"semver": "1.x"}, verify)
        named = {spec[field]["name"] for field in ("secretRef", "certSecretRef", "proxySecretRef")}
        assert created_before_the_source(flux, "ocirepositories") == {*named, "oci-signers"}
        assert sorted(flux.secret("oci-signers")) == ["key-1.pub", "key-2.pub"]
        assert (flux.secret("oci-ca"), flux.secret("oci-proxy")) == ({"ca.crt": CA}, {"address": PROXY.address})
        flags = ("--url=r.example.com:5000", "--username=u", '--password=marker "1"', "--export")
        (expected,) = documents(rig.sandbox.run("flux", "create", "secret", "oci", "login", *flags))
        assert flux.get("secret", "oci-registry")["type"] == expected["type"]
        assert json.loads(flux.secret("oci-registry")[".dockerconfigjson"]) == json.loads(
            expected["stringData"][".dockerconfigjson"]
        )
        assert flux.output("files") is None

        kept = {"repository": OciRepository(url=APPS.url, existing_secret="oci-registry")}
        spec = yield from deploy(flux, "OCIRepository", lambda *_: {**kept, "sync": FluxSync(digest=DIGEST)})
        assert (spec["ref"], "verify" in spec, flux.names("secrets")) == ({"digest": DIGEST}, False, ["oci-registry"])

    def case_an_oci_root_becomes_a_bucket(self, rig):
        flux = on_real_crds(rig, "bucket", "OCIRepository", "Bucket")
        yield from deploy(flux, "OCIRepository", lambda *_: {"repository": APPS})
        root = rig.uids(ROOT, "bucket")

        def options(_, secret):
            bucket = Bucket(name="apps", endpoint="s3.example.com", prefix="a/", access_key="id", secret_key=secret)
            return {"repository": bucket}

        spec = yield from deploy(flux, "Bucket", options)
        assert (spec["bucketName"], spec["prefix"], rig.uids(ROOT, "bucket")) == ("apps", "a/", root)
        assert flux.secret(spec["secretRef"]["name"]) == {"accesskey": "id", "secretkey": 'marker "1"'}

    def case_a_cloud_identity_goes_to_source_controller_and_needs_no_secret(self, rig):
        flux = on_real_crds(rig, "identity", "OCIRepository", "Bucket", size=SmallFlux)
        azure = CloudIdentity.azure("11111111-2222-3333-4444-555555555555")
        bucket = Bucket(name="apps", endpoint="https://acme.blob.core.windows.net", identity=azure)
        assert (yield from deploy(flux, "Bucket", lambda *_: {"repository": bucket}))["provider"] == "azure"
        pod = flux.get("deployment", "source-controller")["spec"]["template"]["metadata"]
        assert pod["labels"]["azure.workload.identity/use"] == "true"

        role = "arn:aws:iam::111122223333:role/flux"

        def options(stack, _):
            return {"repository": OciRepository(url=APPS.url, identity=CloudIdentity.eks(late(stack, "role", role)))}

        spec = yield from deploy(flux, "OCIRepository", options)
        annotations = flux.get("serviceaccount", "source-controller")["metadata"]["annotations"]
        assert (spec["provider"], spec["ref"], flux.names("secrets")) == ("aws", {"tag": "latest"}, [])
        assert annotations["eks.amazonaws.com/role-arn"] == role
        assert "azure.workload.identity/client-id" not in annotations


class TestGit(SideBySide):
    """Its Flux applies the CRDs again, which the others would see as drift."""

    def case_a_git_root_is_verified_through_a_proxy_and_flux_lets_go_of_both(self, rig):
        flux = on_real_crds(rig, "git", "GitRepository", size=SmallFlux)
        owned_by_flux = {"kustomization": "resources: [gotk-components.yaml, gotk-sync.yaml]\n"}

        def options(_, secret):
            proxy = Proxy(address=PROXY.address, username="u", password=secret)
            sync = FluxSync(tag="v1", verify=Signature.openpgp([OPENPGP_KEY]), ca_certificate=CA, proxy=proxy)
            return {"auth": GitAuth.token(secret), "sync": sync, **owned_by_flux}

        spec = yield from deploy(flux, "GitRepository", options)
        assert spec["verify"] == {"mode": "Tag", "secretRef": {"name": "git-signers"}}
        assert created_before_the_source(flux, "gitrepositories") == {"git", "git-signers", "git-proxy"}
        assert flux.secret() == {"username": "git", "password": 'marker "1"', "ca.crt": CA}
        assert flux.secret("git-signers") == {"key-1.asc": OPENPGP_KEY}

        # A field that stayed would name a Secret that is gone, and Flux could never fetch the commit that drops it.
        played = PlayedFlux(rig, "git")
        played.commit()
        played.reconcile()
        spec = yield from deploy(flux, "GitRepository", lambda *_: owned_by_flux)
        assert (spec.keys() & {"verify", "proxySecretRef", "secretRef"}, flux.names("secrets")) == (set(), [])
