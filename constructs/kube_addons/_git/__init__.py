"""Git addresses, auth and keys, and the hosts to which Terraform talks."""
