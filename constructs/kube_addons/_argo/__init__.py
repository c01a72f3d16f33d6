"""What is particular to Argo CD."""
