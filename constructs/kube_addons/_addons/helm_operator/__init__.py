"""The Helm Operator of Flux 1."""
