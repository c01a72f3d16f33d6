"""The objects around a bootstrap, and their way into the cluster's folder."""
