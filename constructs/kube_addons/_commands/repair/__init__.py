"""Mends Helm's record of a release, where Helm cannot upgrade from it."""
