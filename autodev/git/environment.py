"""The environment of turns, set-up and checks: the user's, less what leads to their checkout."""

import os
from collections.abc import Mapping
from pathlib import Path

from autodev.engines.providers import descriptors

_VENV_PROGRAMS = "Scripts" if os.name == "nt" else "bin"
_ENCLOSING_AGENT = {name for cli in descriptors().values() for name in cli.session_variables}
_USERS_REPOSITORY = {
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
    "OLDPWD",
}
_USERS_VIRTUALENV = {"CONDA_PREFIX", "UV_PROJECT_ENVIRONMENT", "VIRTUAL_ENV", "VIRTUAL_ENV_PROMPT"}
_DROPPED = _ENCLOSING_AGENT | _USERS_REPOSITORY | _USERS_VIRTUALENV | {"PYTHONPATH"}
_NO_PROMPTS = {
    "GCM_INTERACTIVE": "never",
    "GIT_EDITOR": "true",
    "GIT_PAGER": "cat",
    "GIT_SEQUENCE_EDITOR": "true",
    "GIT_TERMINAL_PROMPT": "0",
}


def worktree_env(
    env: Mapping[str, str], checkout: Path, worktree: Path, slot: int
) -> dict[str, str]:
    """With the user's own paths, an editable install would make checks test their checkout."""
    own_programs = worktree / ".venv" / _VENV_PROGRAMS, worktree / "node_modules" / ".bin"
    built = {name: value for name, value in env.items() if name not in _DROPPED} | _NO_PROMPTS
    built["PATH"] = os.pathsep.join([*map(str, own_programs), *program_folders(env, checkout)])
    if modules := _outside(env.get("PYTHONPATH", ""), [checkout]):
        built["PYTHONPATH"] = os.pathsep.join(modules)
    built["PWD"] = str(worktree)
    built["AUTODEV_SLOT"] = str(slot)
    # If the worktree's .git is deleted, git must not find a repository further up.
    built["GIT_CEILING_DIRECTORIES"] = str(worktree.parent)
    return built


def program_folders(env: Mapping[str, str], checkout: Path) -> list[str]:
    """What a worktree keeps of the user's PATH."""
    excluded = [checkout]
    if virtualenv := env.get("VIRTUAL_ENV"):
        excluded.append(Path(virtualenv, _VENV_PROGRAMS))
    # Conda's base is where many keep their only Python or Node, so it stays.
    if (conda := env.get("CONDA_PREFIX")) and env.get("CONDA_DEFAULT_ENV") != "base":
        excluded.append(Path(conda))
    return _outside(env.get("PATH", os.defpath), excluded)


def _outside(search_path: str, excluded: list[Path]) -> list[str]:
    folders = {*excluded, *(Path(os.path.realpath(folder)) for folder in excluded)}

    def is_excluded(entry: Path) -> bool:
        spellings = entry, Path(os.path.realpath(entry))
        return entry.is_absolute() and any(  # a relative entry is read from the worktree
            path.is_relative_to(folder) for path in spellings for folder in folders
        )

    return [
        entry for entry in search_path.split(os.pathsep) if entry and not is_excluded(Path(entry))
    ]
