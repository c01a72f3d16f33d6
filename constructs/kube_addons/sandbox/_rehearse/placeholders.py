"""A plausible value for an attribute of something that is not run, from the attribute's name."""

import base64
import re
from typing import Any

_ACCOUNT = "111122223333"
_CERTIFICATE = "-----BEGIN CERTIFICATE-----\nc3R1Yg==\n-----END CERTIFICATE-----\n"

# The first pattern that is found in the name decides. `{name}` is the stub's own name.
_BY_NAME: dict[str, Any] = {
    r"outputs\..*issensitive": False,
    r"certificate_authority(?:_data|.*\.data)$|(?:ca|client)_certificate$": base64.b64encode(
        _CERTIFICATE.encode()
    ).decode(),
    r"pem$": _CERTIFICATE,
    r"arn$": f"arn:aws:iam::{_ACCOUNT}:role/{{name}}",
    r"account_id$|project_number$": _ACCOUNT,
    r"(?:client|tenant|principal|subscription|object)_id$": "00000000-0000-4000-8000-000000000000",
    r"email$": "{name}@stub-project.iam.gserviceaccount.com",
    r"(?:endpoint|url|uri|issuer)$": "https://{name}.example.com",
    r"(?:host|hostname|domain|domain_name|dns_name|fqdn)$": "{name}.example.com",
    r"cidr(?:_block)?$": "10.0.0.0/16",
    r"(?:\b|_)(?:ip|ip_address|address)$": "192.0.2.1",
    r"region$|aws_region\.[-\w]+\.(?:name|id)$": "eu-west-1",
    r"partition$": "aws",
    r"(?:json|policy)$": "{}",
    r"version$": "1.0.0",
    r"(?:\b|_)port$": 443,
    r"(?:\b|_)(?:count|size|number)$": 1,
    r"(?:\b|_)enabled$": True,
    r"(?:tags|tags_all|labels|annotations)$": {},
}
_PLURAL = r"(?<!addres)(?<!statu)(?<!alia)(?<!dn)(?<!tl)(?<!s)s$"


def placeholder(address: str, name: str) -> Any:
    """``address`` is all that the stack reads, such as ``module.eks.cluster_endpoint``."""
    if "*" in address:
        return [_single(address, name)]
    is_list = re.search(_PLURAL, address) and not any(re.search(pattern, address) for pattern in _BY_NAME)
    return [_single(address[:-1], name)] if is_list else _single(address, name)


def is_secret(address: str) -> bool:
    """Whether the real value is likely to be marked as sensitive."""
    return bool(re.search(r"(?:password|secret|secret_string|secret_data|token|private_key)$", address))


def _single(address: str, name: str) -> Any:
    label = "stub-" + (re.sub(r"[^a-z0-9]+", "-", name.lower())[:24].strip("-") or "value")
    value = next((value for pattern, value in _BY_NAME.items() if re.search(pattern, address)), "{name}")
    return value.replace("{name}", label) if isinstance(value, str) else value
