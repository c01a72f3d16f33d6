"""The library's one error."""

from collections.abc import Iterator
from contextlib import contextmanager


class ConfigError(ValueError):
    """A mistake in the app, found at synth. Its message gives the construct's path and the fix, and never a secret."""


@contextmanager
def located(place: str) -> Iterator[None]:
    """Prefix a ConfigError with the construct path or option in which it arose."""
    try:
        yield
    except ConfigError as error:
        raise ConfigError(f"{place}: {error}") from None
