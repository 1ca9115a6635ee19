"""Reads, checks and edits what users write down: settings and teams.

For settings, start at `keys.py`, which lists them, and `load.py`; for teams, at `team_files.py`.
`validator.py` turns JSON into typed values, for scenarios and agents' tool arguments too.
"""
