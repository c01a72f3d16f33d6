"""Kubernetes objects as plain Python: their identity, their YAML, and where they come from. It needs no CDKTF."""
