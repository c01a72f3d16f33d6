"""Writes values into Secrets without putting them in the state."""
