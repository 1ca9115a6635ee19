"""The team: who is doing what, who is due a turn, and the actors that take those turns.

Start with `due`. Then follow a turn through `participant`, `attempt` and `turn_ends`.
"""
