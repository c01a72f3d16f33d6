"""A release in Terraform: its CRDs, its resource, its inventory, its waits and its guards."""
