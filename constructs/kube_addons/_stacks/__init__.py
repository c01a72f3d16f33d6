"""Synthesized stacks, as the commands find, read and run them. It needs neither the sandbox nor Linux."""
