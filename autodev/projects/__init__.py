"""A project: one git repository, with its history of runs and its tower.

Start with `project`, the actor. `cleaning` removes the worktrees of runs that have finished,
and `pull_requests` sends a run to the remote.
"""
