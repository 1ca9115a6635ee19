"""A run's files, kept with real git: a private clone, and a worktree for each seat."""

from autodev.git.command import GitError
from autodev.git.repository import GitRepositories

__all__ = ["GitError", "GitRepositories"]
