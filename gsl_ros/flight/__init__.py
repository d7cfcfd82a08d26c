"""Setpoint streaming and supervision, as plain state machines."""
