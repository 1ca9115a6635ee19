"""Turning the files in a folder into a tree, without what is private or junk."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from autodev.git import disk
from autodev.git.command import Git, join_names

ENV_FILES = ".env*"
JUNK = (
    ".autodev-*",
    "/.autodev/",  # the project's settings, which may hold the notification address
    ".venv",
    "/venv/",
    "node_modules",
    "__pycache__/",
    "*.pyc",
    "*.egg-info/",
    ".coverage",
    ".hypothesis/",
    ".mypy_cache/",
    ".nox/",
    ".pytest_cache/",
    ".ruff_cache/",
    ".tox/",
    ".DS_Store",
)


def excluding(*patterns: str) -> list[str]:
    """As options these outrank every .gitignore, so no `!` line can let a secret in."""
    return [f"--exclude={pattern}" for pattern in patterns]


def ignore_rules(private: Iterable[str]) -> list[str]:
    """What `stage` leaves out, for the git that agents run."""
    return [ENV_FILES, *JUNK, *map(exact_rule, private)]


def exact_rule(name: str) -> str:
    return "/" + re.sub(r"([\\*?\[ ])", r"\\\1", name).replace("\n", "?")


def unstaged(
    git: Git, private: Collection[str] = (), *, modified: bool = True, backup: Path | None = None
) -> set[str]:
    """The files that differ from the index, and that a commit would take.

    `git add --all` would take in nested repositories, or fail on one with no commit. A nested
    repository with no remote was made by a project generator, so its files are part of the work:
    given a `backup` folder, its `.git` is moved there.
    """
    kinds = ("--others", "--modified") if modified else ("--others",)
    differing = git.names("ls-files", *kinds, "--exclude-standard", *excluding(ENV_FILES, *JUNK))
    nested = (git.cwd / name / ".git" for name in differing if name.endswith("/"))
    if backup and (
        generated := [
            it for it in nested if it.is_dir() and b"[remote " not in disk.read(it / "config")
        ]
    ):
        backup.mkdir(exist_ok=True)
        for git_dir in generated:
            git_dir.rename(backup / os.urandom(4).hex())
        return unstaged(git, private, modified=modified, backup=backup)
    return {
        name for name in differing if name not in private and not _is_repository(git.cwd / name)
    }


def stage(git: Git, wanted: Collection[str]) -> bool:
    """Bring those files into the index, and say whether there were any."""
    # If a folder became a link, skip its old files: git refuses paths that go through a link.
    links = {name for name in wanted if (git.cwd / name).is_symlink()}
    names = sorted(name for name in wanted if links.isdisjoint(folders_above(name)))
    if names:
        options = "--add", "--remove", "--replace", "-z", "--stdin"
        git.run("update-index", *options, stdin=join_names(names))
    return bool(names)


def folders_above(name: str) -> list[str]:
    """Outermost first."""
    return [str(folder) for folder in reversed(PurePosixPath(name).parents[:-1])]


@contextmanager
def staged_checkout(project: Git) -> Iterator[Git]:
    """The user's repository, with a throwaway index that holds their files as they stand."""
    with TemporaryDirectory(prefix="autodev-") as scratch:
        index, theirs = Path(scratch, "index"), project.path_of("index")
        if theirs.exists():
            disk.copy(theirs.resolve(), index)
        git = project.using(GIT_INDEX_FILE=index)
        git.run("add", "--update")  # unlike `stage`, it takes unmerged files and moved submodules
        stage(git, unstaged(git))
        yield git


def _is_repository(path: Path) -> bool:
    return disk.is_folder(path) and (path / ".git").exists()
