"""Reads a real cluster, for ``diff``, ``status`` and ``adopt``. Nothing here changes it."""
