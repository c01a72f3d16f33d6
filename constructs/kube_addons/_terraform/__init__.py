"""Builds Terraform's expressions, templates, names and blocks. Nothing here knows of Kubernetes.

A token is CDKTF's placeholder for a value that only Terraform knows, such as a variable or a resource's attribute.
"""
