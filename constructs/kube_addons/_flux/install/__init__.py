"""Flux's own objects."""
