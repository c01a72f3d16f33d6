"""Config Sync and its predecessor, GKE Config Management."""
