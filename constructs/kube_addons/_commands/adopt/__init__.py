"""Writes the add-on that takes a running Helm release over."""
