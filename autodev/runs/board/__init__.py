"""The board: a run's posts and its task list.

`state` holds them, `rules` changes them, and `tools` is what agents' `post` and `tasks` calls do.
"""
