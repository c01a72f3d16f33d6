"""Applies each Kubernetes object as one resource, and decides its address, order, waits and removal.

A guard is a check in the stack that stops a harmful plan. A record is a resource that remembers a value from an earlier
deploy (``_terraform/memory.py``). A helper is a second resource for an object, with one job (``helpers.py``).
"""
