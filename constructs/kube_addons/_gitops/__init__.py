"""Holds what Flux and Argo CD share: the cluster's folder in Git, and the hand-over of an add-on.

Each of the two is called an engine. Its root is the Kustomization or Application that applies the cluster's folder.
"""
