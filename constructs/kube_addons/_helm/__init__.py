"""Charts, values and releases."""
