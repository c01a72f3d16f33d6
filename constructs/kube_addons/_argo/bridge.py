"""Passes Terraform's values to Git's ApplicationSets as gitops-bridge does: on the Secret that names the cluster."""

from collections.abc import Mapping
from typing import Annotated

from .._objects.applications import IN_CLUSTER
from .._objects.objects import Object, annotated, make, secret_data
from .._options import checks
from .._options.errors import ConfigError
from .._options.write_only import WriteOnly
from .specs import SECRET_TYPE


def _check_variables(option: str, variables: object) -> None:
    checks.known(option, variables, "its keys are read at synth")
    for name, given in variables.items() if isinstance(variables, Mapping) else ():
        if isinstance(given, WriteOnly):
            raise ConfigError(f"{option}[{name!r}] is a WriteOnly, and Applications show their values; use a Secret.")
    checks.annotations(option, variables)


Variables = Annotated[Mapping[str, str], _check_variables]


def cluster_secret(namespace: str, variables: Mapping[str, str], labels: Mapping[str, str]) -> Object:
    """Returns the Secret that names the cluster. A generator selects it by its labels, and reads its annotations."""
    checks.known("labels", labels, "its keys are read at synth")
    defaults = {"cluster_name": "in-cluster", "environment": "dev"}
    shared = {name: variables.get(name, labels.get(name, default)) for name, default in defaults.items()}
    checks.labels("cluster_name and environment", shared)
    data = {"name": shared["cluster_name"], "server": IN_CLUSTER, "config": '{"tlsClientConfig": {"insecure": false}}'}
    every = {**shared, "enable_argocd": "true", **labels, SECRET_TYPE: "cluster"}
    secret = make("v1", "Secret", "in-cluster", namespace, every, type="Opaque", data=secret_data(data))
    return annotated(secret, {**shared, **variables})
