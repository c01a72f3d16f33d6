"""Runs Argo CD's real controllers beside a control plane."""
