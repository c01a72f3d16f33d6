"""What stops a plan in which Helm would delete something, or print a secret."""
