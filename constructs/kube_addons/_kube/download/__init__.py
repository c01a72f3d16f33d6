"""Manifests that Terraform downloads, and so has to read by itself at plan time."""
