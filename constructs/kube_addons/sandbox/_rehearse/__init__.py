"""Runs a stack on a sandbox in place of the real cluster and accounts."""
