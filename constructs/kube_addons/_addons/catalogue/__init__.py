"""The add-ons that most clusters have. Each is written as a user would write it, on public names alone."""
