"""Engines: what can take a turn, and when."""
