"""What synth knows of a release: its chart, its values, and what the two render. Nothing here declares a resource."""
