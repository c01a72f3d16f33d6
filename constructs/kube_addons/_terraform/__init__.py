"""Expressions, templates, names and blocks. Nothing here knows of Kubernetes."""
