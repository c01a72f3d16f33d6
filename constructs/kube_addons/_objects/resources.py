"""CPU and memory of a container."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated, Literal

from .._options.errors import ConfigError
from .._options.mappings import merged, present
from .._options.tokens import is_token

Requirements = dict[str, dict[str, str]]
_QUANTITY = r"(?:\d+(?:\.\d*)?|\.\d+)(?:[KMGTPE]i|[numkMGTPE]|[eE][-+]?\d+)?"
Quantity = Annotated[str, _QUANTITY, "a Kubernetes quantity such as '500m' or '1Gi'"]

_FACTORS = {
    **{f"{unit}i": Decimal(1024) ** power for power, unit in enumerate("KMGTPE", 1)},
    **{unit: Decimal(1000) ** power for power, unit in enumerate("num kMGTPE", -3) if unit != " "},
}


@dataclass(frozen=True, kw_only=True)
class Resources:
    """The CPU and memory of a container, as Kubernetes quantities. What you leave out keeps the add-on's default.

    Example::

        Resources(cpu_request="100m", memory_limit="1Gi")

    Args:
        cpu_request: The CPU that the scheduler sets aside.
        memory_request: The memory that it sets aside.
        cpu_limit: The CPU at which the container is slowed.
        memory_limit: The memory at which it is killed.
    """

    cpu_request: Quantity | None = None
    memory_request: Quantity | None = None
    cpu_limit: Quantity | None = None
    memory_limit: Quantity | None = None


AnyResources = Resources | Mapping[Literal["requests", "limits"], Mapping[str, str | int]]
"""A dict is as Kubernetes has it."""


def requirements(resources: AnyResources, defaults: Requirements) -> Requirements:
    """The ``resources`` field of a container."""
    if not isinstance(resources, Resources):
        return merged(defaults, {str(name): values for name, values in resources.items()})
    given = {
        "requests": present(cpu=resources.cpu_request, memory=resources.memory_request),
        "limits": present(cpu=resources.cpu_limit, memory=resources.memory_limit),
    }
    result = merged(defaults, {name: values for name, values in given.items() if values})
    for name, limit in result.get("limits", {}).items():
        request = result.get("requests", {}).get(name, "0")
        if not is_token(request) and not is_token(limit) and _amount(request) > _amount(limit):
            raise ConfigError(f"the {name} request {request} is above the limit {limit}; raise {name}_limit.")
    return result


def _amount(quantity: str) -> Decimal:
    unit = next((unit for unit in _FACTORS if quantity.endswith(unit)), "")
    return Decimal(quantity.removesuffix(unit)) * _FACTORS.get(unit, 1)
