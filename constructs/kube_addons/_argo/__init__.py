"""Bootstraps Argo CD, builds its objects, and hands add-ons over to it."""
