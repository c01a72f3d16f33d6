"""What the user passes in: checks, errors and CDKTF's tokens."""
