"""What stops a plan that would change the wrong cluster, or have something deleted."""
