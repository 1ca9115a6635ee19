"""A run's folder, and the bare clone in it. Only AutoDev writes to the clone.

repo.git/        every snapshot, car and tip
trees/<seat>/    the files that an agent or a check works on
seats/<seat>/    that worktree's own git folder, index, pid file and logs
checks/          results, by tree and commands
included         the names of the private files that each worktree gets
destinations     the file and key of each secret, and never its value
restores/        a stamp for each restore and handback that a seat has had
"""

import os
from collections.abc import Collection, Mapping
from pathlib import Path

from attrs import field, frozen

from autodev.git import disk
from autodev.git.command import Git, join_names, split_names
from autodev.git.staging import ignore_rules
from autodev.processes.launcher import Launcher

TRAIN = "the.train"  # no participant's name has a dot

_FALLBACK_IDENTITY = {"user.name": "AutoDev", "user.email": "autodev@localhost"}
_CARRIED_OVER = (*_FALLBACK_IDENTITY, "core.autocrlf", "core.eol", "core.excludesfile")
_UNATTENDED = {"commit.gpgsign": "false", "tag.gpgsign": "false", "gc.auto": "0"}


@frozen
class Clone:
    project: Path
    folder: Path
    env: Mapping[str, str] = field(repr=False)
    launcher: Launcher

    @property
    def git_dir(self) -> Path:
        return self.folder / "repo.git"

    @property
    def trees(self) -> Path:
        return self.folder / "trees"

    @property
    def seats(self) -> Path:
        return self.folder / "seats"

    @property
    def checks(self) -> Path:
        return self.folder / "checks"

    @property
    def git(self) -> Git:
        return Git.at(self.folder, self.env).using(GIT_DIR=self.git_dir)

    @property
    def project_git(self) -> Git:
        return Git.at(self.project, self.env)

    def create(self) -> None:
        if self.git_dir.exists():
            return
        draft = self.folder / "draft.git"
        disk.remove(draft)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.project_git.clone(self.project, draft)
        settings = _FALLBACK_IDENTITY | self._users_settings() | _UNATTENDED
        with (draft / "config").open("ab") as config:
            config.writelines(config_entry(key, value) for key, value in settings.items())
        large_files = self.project_git.path_of("objects").resolve().with_name("lfs")
        if large_files.is_dir():  # with no remote, Git LFS has nowhere else to find or leave them
            (draft / "lfs").symlink_to(large_files, target_is_directory=True)
        draft.rename(self.git_dir)

    def keep(self, name: str, commit: str) -> None:
        """Written as a file, a ref costs no process and can leave no lock behind."""
        disk.write(self.git_dir / "refs/autodev" / name, f"{commit}\n".encode())

    def kept(self, name: str) -> str | None:
        return disk.read(self.git_dir / "refs/autodev" / name).decode().strip() or None

    def stamp(self, name: str) -> Path:
        """It outlasts the worktree that it is about."""
        return self.folder / "restores" / name

    def include(self, private: Collection[str]) -> None:
        """Name the user's files that every worktree gets and no commit may hold."""
        disk.write(self.folder / "included", join_names(private))
        theirs = disk.read(self.project_git.path_of("info/exclude"))
        ours = os.fsencode("\n".join(["", *ignore_rules(private), ""]))
        disk.write(self.git_dir / "info/exclude", theirs + ours)

    def included(self) -> frozenset[str]:
        return frozenset(split_names(disk.read(self.folder / "included")))

    def _users_settings(self) -> dict[str, str]:
        entries = (entry.partition("\n") for entry in self.project_git.names("config", "--list"))
        return {key: value for key, _, value in entries if key in _CARRIED_OVER and value.strip()}


def config_entry(key: str, value: str) -> bytes:
    section, name = key.split(".")
    quoted = value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return os.fsencode(f'[{section}]\n\t{name} = "{quoted}"\n')
