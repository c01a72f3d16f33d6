"""Secrets whose values are in no state."""
