"""Checks of single options. Each passes a token, which only Terraform can judge."""

import difflib
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NoReturn
from urllib.parse import urlsplit

from .errors import ConfigError
from .tokens import is_token

_LABEL = r"[a-z0-9](?:[-a-z0-9]{0,61}[a-z0-9])?"
_SUBDOMAIN = rf"(?=[^/]{{1,253}}(?:/|$)){_LABEL}(?:\.{_LABEL})*"
_NAME = r"[A-Za-z0-9](?:[-\w.]{0,61}[A-Za-z0-9])?"

Check = Callable[[str, object], None]
"""It takes an option's name and value."""


def refuse(option: str, value: object, allowed: str) -> NoReturn:
    raise ConfigError(f"{option} is {_without_credentials(repr(value))}; use {allowed}.")


def _without_credentials(shown: str) -> str:
    if "PRIVATE KEY" in shown:
        return "a private key"
    shown = re.sub(r"(Bearer|Basic) .*", r"\1 ***", shown)
    return re.sub(r"(://|^'(?=[^/@:]*:(?!//))).*@", r"\1***@", shown)[:200]


def later(option: str, value: object) -> None:
    """For an option that is checked as it is read."""


def matches(option: str, value: object, pattern: str, allowed: str) -> None:
    if not (isinstance(value, str) and (is_token(value) or re.fullmatch(pattern, value, re.ASCII))):
        refuse(option, value, allowed)


def text(option: str, value: object) -> None:
    matches(option, value, r"(?s).+", "a string that is not empty")


def secret(option: str, value: object) -> None:
    if not (isinstance(value, str) and value.strip()):
        problem = "empty" if isinstance(value, str) else f"of type {type(value).__name__}, which is not accepted here"
        raise ConfigError(f"{option} is {problem}; pass a sensitive variable's string_value.")


def flag(option: str, value: object) -> None:
    if not isinstance(value, bool):
        refuse(option, value, "True or False")


def integer(option: str, value: object, minimum: int, maximum: int = 2**31 - 1) -> None:
    if not is_token(value) and not (type(value) is int and minimum <= value <= maximum):
        refuse(option, value, f"a whole number from {minimum} to {maximum}")


def instance(option: str, value: object, *kinds: type) -> None:
    if not isinstance(value, kinds):
        wanted = " or ".join(kind.__name__ for kind in kinds)
        raise ConfigError(f"{option} is of type {type(value).__name__}; pass a {wanted}.")


def one_of(option: str, value: object, choices: Collection[str]) -> None:
    if isinstance(value, str) and (is_token(value) or value in choices):
        return
    by_case = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(str(value).lower(), by_case, n=1, cutoff=0.75)
    hint = f" (did you mean {by_case[close[0]]!r}?)" if close else ""
    refuse(option, value, f"one of {', '.join(choices)}{hint}")


def known(option: str, value: object, reason: str) -> None:
    if is_token(value):
        raise ConfigError(f"{option} is a Terraform value, but {reason}; pass a plain value.")


def sequence(option: str, value: object, kind: type = str) -> None:
    known(option, value, "its items are read at synth")
    if isinstance(value, str) or not isinstance(value, Sequence):
        # It may be an argument with a secret in it.
        raise ConfigError(f"{option} is of type {type(value).__name__}; use a list.")
    for item in value:
        instance(f"an item of {option}", item, kind)


def string_map(option: str, value: object, key_pattern: str, allowed_keys: str) -> None:
    known(option, value, "its keys are read at synth")
    if not isinstance(value, Mapping):
        raise ConfigError(f"{option} is of type {type(value).__name__}; pass a dict of strings.")
    for key, item in value.items():
        matches(f"a key of {option}", key, key_pattern, allowed_keys)
        instance(f"{option}[{key!r}]", item, str)


def label_key(option: str, value: object) -> None:
    matches(option, value, rf"(?:{_SUBDOMAIN}/)?{_NAME}", "a label key such as example.com/role")


def annotations(option: str, value: object) -> None:
    string_map(option, value, rf"(?:{_SUBDOMAIN}/)?{_NAME}", "a key such as example.com/role")


def labels(option: str, value: Mapping[str, str]) -> None:
    annotations(option, value)
    for key, item in value.items():
        matches(f"{option}[{key!r}]", item, f"(?:{_NAME})?", "up to 63 letters, digits, '-', '_' and '.'")


def dns_label(option: str, value: object) -> None:
    matches(option, value, _LABEL, "up to 63 lower-case letters, digits and inner hyphens")


def dns_name(option: str, value: object) -> None:
    matches(option, value, _SUBDOMAIN, "up to 253 lower-case letters, digits, inner hyphens and dots")


def duration(option: str, value: object) -> None:
    pattern = r"(?=.*[1-9])(?:\d+(?:\.\d+)?(?:ms|s|m|h))+"
    matches(option, value, pattern, "a duration above zero in ms, s, m, h, such as '1m30s'")


def registry(option: str, value: object) -> None:
    pattern = r"[A-Za-z0-9][-A-Za-z0-9.]*(?::\d+)?(?:/[a-z0-9][-a-z0-9._]*)*/?"
    matches(option, value, pattern, "a host and path with no scheme, such as 'registry.example.com/mirror'")


def git_ref(option: str, value: object) -> None:
    pattern = r"(?![-/.])(?!.*(?:\.\.|//|/\.|@\{|\.lock(?:/|$)))[^\x00-\x20\x7f~^:?*\[\\]+(?<![/.])"
    matches(option, value, pattern, "a Git branch or tag name, as a string, such as 'main'")


def url(option: str, value: object, *schemes: str) -> None:
    allowed = f"a URL that starts with {' or '.join(f'{scheme}://' for scheme in schemes)}"
    matches(option, value, r"\S+", allowed)
    if is_token(value):
        return
    try:
        parts = urlsplit(str(value))
        valid = parts.scheme in schemes and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        refuse(option, value, f"{allowed}, with a host and a valid port if any")
    if parts.password or (parts.username and parts.scheme != "ssh"):
        refuse(option, value, "a URL without credentials")


def both_or_neither(**options: object) -> None:
    if len({value is None for value in options.values()}) > 1:
        raise ConfigError(f"{' and '.join(options)} go together; pass both.")


def url_with(*schemes: str) -> Check:
    return lambda option, value: url(option, value, *schemes)


def keyed_by(pattern: str, allowed: str) -> Check:
    """For a dict of strings."""
    return lambda option, value: string_map(option, value, pattern, allowed)
