"""Turns the state of the five HCL modules into an app and a state for it. It needs no cluster."""
