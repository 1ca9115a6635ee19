"""A run: one goal, worked on by a team until it is audited, paused or stopped.

Start with `run`, the actor, and `state`, which is made of one part for each folder here: `board`,
`requirements`, `team`, `landing`, `audit`, `caps` (the field `usage`) and `lifecycle`. Any part may
read the whole state, but only a part's own folder changes it.
"""
