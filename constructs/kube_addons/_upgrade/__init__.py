"""Upgrades the state of earlier releases, in which some resources had other addresses."""
