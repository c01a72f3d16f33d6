"""Guards are checks that stop a plan which would change the wrong cluster, or would have something deleted."""
