"""A run's files, kept with real git: a private clone, and a worktree for each participant.

Start at `repository.py`, which implements the port in `autodev.runs.repository`. `clone.py` shows
what a run's folder holds, `objects.py` what a project's runs share, and `worktree.py` how an
agent's files become a commit.
"""

from autodev.git.command import GitError
from autodev.git.repository import GitRepositories

__all__ = ["GitError", "GitRepositories"]
