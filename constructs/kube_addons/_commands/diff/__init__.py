"""What a plan does, in terms of Kubernetes objects."""
