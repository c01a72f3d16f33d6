"""One of each builder, beside the ``flux create`` commands that print the same objects."""

from kube_addons import (
    Bucket,
    FluxObject,
    FluxSync,
    GitAuth,
    GitLabRepository,
    GitRepository,
    OciRepository,
    Proxy,
    Signature,
)

CA = "-----BEGIN CERTIFICATE-----\nMIIB\n-----END CERTIFICATE-----\n"
COSIGN_KEY = "-----BEGIN PUBLIC KEY-----\nMFkw\n-----END PUBLIC KEY-----\n"
OPENPGP_KEY = "-----BEGIN PGP PUBLIC KEY BLOCK-----\n\nmDME\n-----END PGP PUBLIC KEY BLOCK-----\n"
DIGEST = f"sha256:{'ab' * 32}"
PROXY = Proxy(address="http://proxy.example.com:3128")
SHOP = GitRepository(url="https://example.com/shop.git")
APPS = OciRepository(url="oci://r.example.com/apps")


def cases(secret):
    """``secret`` is what each credential is."""
    return [
        (
            FluxObject.source(
                "git",
                GitLabRepository(project="acme/sub/apps"),
                auth=GitAuth.token(secret),
                sync=FluxSync(semver=">=1.0.0", proxy=PROXY, recurse_submodules=True, source_interval="5m0s"),
            ),
            [
                "source git git --url=https://gitlab.com/acme/sub/apps.git --tag-semver=>=1.0.0 --secret-ref=git "
                "--proxy-secret-ref=git-proxy --recurse-submodules --interval=5m"
            ],
        ),
        (
            FluxObject.source(
                "ssh",
                GitRepository(url="git@github.com:acme/b.git", branch="prod"),
                auth=GitAuth.existing_secret("flux-system"),
            ),
            ["source git ssh --url=ssh://git@github.com/acme/b.git --branch=prod --secret-ref=flux-system"],
        ),
        (
            FluxObject.source(
                "oci",
                OciRepository(url="oci://r.example.com:5000/a/b", username="robot", password=secret),
                sync=FluxSync(tag="1.0", verify=Signature.cosign([COSIGN_KEY]), ca_certificate=CA, proxy=PROXY),
            ),
            [
                "source oci oci --url=oci://r.example.com:5000/a/b --tag=1.0 --secret-ref=oci-registry "
                "--cert-ref=oci-ca "
                "--proxy-secret-ref=oci-proxy --verify-provider=cosign --verify-secret-ref=oci-signers"
            ],
        ),
        (
            FluxObject.source(
                "ecr",
                OciRepository(url="oci://r.example.com/a", provider="aws", insecure=True),
                sync=FluxSync(digest=DIGEST, verify=Signature.cosign_keyless(issuer="^https://a$", subject="^b.*$")),
            ),
            [
                f"source oci ecr --url=oci://r.example.com/a --digest={DIGEST} --provider=aws --insecure "
                "--verify-provider=cosign --verify-issuer=^https://a$ --verify-subject=^b.*$"
            ],
        ),
        (
            FluxObject.source(
                "minio", Bucket(name="apps", endpoint="s3.example.com", region="eu", access_key="id", secret_key=secret)
            ),
            ["source bucket minio --bucket-name=apps --endpoint=s3.example.com --region=eu --secret-ref=minio-bucket"],
        ),
        (
            FluxObject.source("gcs", Bucket(name="apps", service_account_key=secret)),
            [
                "source bucket gcs --bucket-name=apps --endpoint=storage.googleapis.com --provider=gcp "
                "--secret-ref=gcs-bucket"
            ],
        ),
        (
            FluxObject.helm_repository("charts", "https://charts.example.com", username="u", password=secret),
            ["source helm charts --url=https://charts.example.com --secret-ref=charts-helm --interval=1h"],
        ),
        (
            FluxObject.helm_repository("oci-charts", "oci://r.example.com/charts", interval="1m0s"),
            ["source helm oci-charts --url=oci://r.example.com/charts"],
        ),
        (
            FluxObject.kustomization("base", path="infrastructure/base/"),
            [
                "kustomization base --source=GitRepository/flux-system --path=./infrastructure/base --prune "
                "--interval=10m"
            ],
        ),
        (
            FluxObject.kustomization(
                "apps",
                path="./apps",
                source="OCIRepository/flux-system/oci",
                depends_on=["base", "shop/shop"],
                wait=True,
                retry_interval="2m0s",
                target_namespace="apps",
                service_account="deployer",
                sync=FluxSync(interval="1m0s", timeout="3m0s", prune=False, sops_secret="sops-age"),
            ),
            [
                "kustomization apps --source=OCIRepository/oci.flux-system --path=./apps "
                "--depends-on=base,shop/shop --wait "
                "--retry-interval=2m --target-namespace=apps --service-account=deployer --health-check-timeout=3m "
                "--decryption-provider=sops --decryption-secret=sops-age"
            ],
        ),
        (
            FluxObject.tenant("shop", SHOP, path="deploy", auth=GitAuth.token(secret), cluster_role="admin"),
            [
                "tenant shop --with-namespace=shop --cluster-role=admin",
                f"source git shop -n shop --url={SHOP.url} --branch=main --secret-ref=shop",
                "kustomization shop -n shop --source=GitRepository/shop --path=./deploy --prune --interval=10m "
                "--target-namespace=shop --service-account=shop",
            ],
        ),
        (
            FluxObject.alert(
                "slack",
                type="slack",
                address=secret,
                channel="ops",
                sources=["Kustomization/*", "HelmRelease/shop/web"],
            ),
            [
                "alert-provider slack --type=slack --channel=ops --secret-ref=slack-alert",
                "alert slack --provider-ref=slack --event-severity=error "
                "--event-source=Kustomization/*,HelmRelease/web.shop",
            ],
        ),
        (
            FluxObject.receiver("push", type="github", token=secret, events=["ping", "push"]),
            [
                "receiver push --type=github --event=ping,push --secret-ref=push-receiver "
                "--resource=GitRepository/flux-system"
            ],
        ),
    ]


def without_secrets(built):
    return [item for item in built["items"] if item["kind"] != "Secret"]
