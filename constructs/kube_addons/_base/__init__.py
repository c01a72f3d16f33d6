"""The public bases of add-ons, and what they know of each other."""
