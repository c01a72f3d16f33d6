"""Calico, through the Tigera operator."""
