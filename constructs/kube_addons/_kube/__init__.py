"""Kubernetes objects: where they come from, and how an add-on applies them."""
