"""Git hosts: how Flux's key and files get to a repository."""
