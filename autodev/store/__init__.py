"""Durability: one transaction per step, holding the new state, its events and its letters."""
