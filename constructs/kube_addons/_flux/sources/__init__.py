"""What Flux pulls from: one file for each kind."""
