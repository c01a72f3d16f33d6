"""The add-ons. None imports another."""
