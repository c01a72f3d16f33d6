"""Charts as plain Python: their files, how Helm renders them, and what a rendering holds."""
