"""Templates that do what makes real charts awkward: hooks, ``lookup`` and generated values."""

from . import samples
from .charts import CLAIM, annotated


def secret_of(name, expression, *, hook=None):
    """A Secret whose key ``word`` has the value of that template expression."""
    item = samples.thing("v1", "Secret", name, data={"word": "WORD"})
    return samples.dump([annotated(item, {"helm.sh/hook": hook}) if hook else item]).replace(
        "WORD", f"{{{{ {expression} }}}}"
    )


def hook(name, phases):
    pod = samples.workload("job")["spec"]["template"]
    pod["spec"]["restartPolicy"] = "Never"
    job = annotated(samples.thing("batch/v1", "Job", "NAME", spec={"template": pod}), {"helm.sh/hook": phases})
    return samples.dump([job]).replace("NAME", name)


def database(name="db"):
    """A StatefulSet whose claims outlast it."""
    return samples.workload(
        name, kind="StatefulSet", volumeClaimTemplates=[{"metadata": {"name": "storage"}, "spec": CLAIM}]
    )


KEPT_PASSWORD = secret_of(
    "login", 'dig "data" "word" (randAlphaNum 16 | b64enc) (lookup "v1" "Secret" .Release.Namespace "login")'
)
