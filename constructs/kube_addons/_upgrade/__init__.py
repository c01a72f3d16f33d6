"""Upgrades the state of releases 0.1.0 and 0.2.0, whose addresses were named after the add-ons."""
