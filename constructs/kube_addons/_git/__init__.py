"""Git addresses, auth and keys."""
