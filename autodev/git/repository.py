"""The repository port, over real git. All state is on disk, and all blocking work in threads."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from attrs import evolve, field, frozen

from autodev.checkout import checkout_root
from autodev.errors import BadInput
from autodev.git import advice, checker, delivery, destinations, disk, dropping, history, restoring
from autodev.git.clone import Clone
from autodev.git.command import Git, GitError, listed, readable
from autodev.git.disk import off_loop
from autodev.git.environment import program_folders
from autodev.git.message import commit_message
from autodev.git.secrets import Secrets
from autodev.git.snapshot import take_snapshot
from autodev.git.tooling import Commands
from autodev.git.worktree import GitWorktree, worktrees_of
from autodev.processes.launcher import Launcher
from autodev.redaction import Redactor
from autodev.runs.repository import (
    Changes,
    CheckResult,
    CommandSettings,
    Conflict,
    Handback,
    Snapshot,
    SuggestedCommands,
    Worktree,
    WorktreeId,
)
from autodev.text import head, plain

_OLDEST_GIT = (2, 38)  # the first that merges without a worktree
_DIFF_LIMIT = 150_000


@frozen
class GitRepositories:
    env: Mapping[str, str] = field(repr=False)
    """What AutoDev's own git commands run with."""
    launcher: Launcher

    async def version(self) -> str:
        """Such as `2.39.5`. Raises `GitError` if git is missing or too old."""
        printed = await off_loop(Git.at(Path(os.sep), self.env).text, "version")
        version = printed.removeprefix("git version ").strip()
        if tuple(map(int, re.findall(r"\d+", version)[:2])) < _OLDEST_GIT:
            raise GitError(f"git {version} is too old; install git 2.38 or newer.")
        return version

    async def root(self, path: Path) -> Path:
        root = checkout_root(path)
        await self.version()
        git = Git.at(root, self.env).using(GIT_CEILING_DIRECTORIES=root.parent)
        try:
            await off_loop(git.run, "rev-parse", "--show-toplevel")
        except GitError as error:
            raise BadInput(str(error)) from error
        return root

    async def branches(self, project: Path) -> frozenset[str]:
        return await off_loop(delivery.branches, Git.at(project, self.env))

    def open(self, project: Path, folder: Path) -> "GitRepository":
        return GitRepository(Clone(project.absolute(), folder.absolute(), self.env, self.launcher))


@frozen
class GitRepository:
    _clone: Clone

    async def snapshot(self) -> Snapshot:
        return await off_loop(take_snapshot, self._clone)

    async def advise(self) -> SuggestedCommands:
        project = self._clone.project
        search_path = os.pathsep.join(program_folders(self._clone.env, project))
        return await off_loop(advice.advise, project, search_path)

    async def prepare(
        self, seat: WorktreeId, tip: str, landed: str | None, tooling: CommandSettings
    ) -> Worktree:
        bench = GitWorktree(self._clone, seat.name)
        await self._clone.launcher.end_leftovers(bench.pid_file)
        conflicts = await off_loop(bench.catch_up, tip, landed)
        commands = Commands(bench, seat.slot, tooling)
        due = await off_loop(commands.due_setup) if tooling.setup_command else None
        setup = await commands.set_up(due) if due else None
        return Worktree(
            path=bench.path,
            env=commands.env,
            git_dir=bench.agent_git.path,
            pid_file=bench.pid_file,
            conflicts=conflicts,
            withheld=listed(bench.withheld),
            failed_setup=setup if setup and not setup.passed else None,
        )

    async def capture(
        self, seat: WorktreeId, tip: str, summary: str, landed: str | None = None
    ) -> str | None:
        bench = GitWorktree(self._clone, seat.name)
        await self._clone.launcher.end_leftovers(bench.pid_file)
        return await off_loop(lambda: bench.capture(tip, self._message(summary), landed))

    async def withheld(self, seat: WorktreeId) -> tuple[str, ...]:
        return listed(GitWorktree(self._clone, seat.name).withheld)

    async def holds_work(self, seat: WorktreeId, tip: str, landed: str | None) -> bool:
        bench = GitWorktree(self._clone, seat.name)
        return bench.records.exists() and await off_loop(bench.has_unlanded_work, tip, landed)

    async def merge(self, car: str, tip: str) -> str | Conflict:
        return await off_loop(self._merge, car, tip)

    async def set_up(self, commit: str, tooling: CommandSettings) -> CheckResult | None:
        return await checker.Checker(self._clone, tooling).set_up(commit)

    async def check(self, commit: str, tooling: CommandSettings) -> CheckResult | None:
        return await checker.Checker(self._clone, tooling).check(commit)

    async def forget_failures(self) -> None:
        await off_loop(checker.forget_failures, self._clone)

    async def publish(self, tip: str, branch: str) -> None:
        await off_loop(delivery.publish, self._clone, tip, branch)

    async def rewind(self, tip: str, to: str, summary: str) -> str:
        return await off_loop(
            lambda: restoring.rewind(self._clone, tip, to, self._message(summary))
        )

    async def restack(self, commit: str, parent: str) -> str:
        return await off_loop(restoring.restack, self._clone, commit, parent)

    async def restore(self, seat: WorktreeId, number: int, commit: str) -> None:
        bench = GitWorktree(self._clone, seat.name)
        if not restoring.is_restored(bench, number):
            await self._clone.launcher.end_leftovers(bench.pid_file)
            await off_loop(restoring.restore, bench, number, commit)

    async def hand_back(self, seat: WorktreeId, handback: Handback, landed: str | None) -> None:
        bench = GitWorktree(self._clone, seat.name)
        receipt = f"{seat.name}.{handback.number}.{handback.top}"
        await self._clone.launcher.end_leftovers(bench.pid_file)
        await off_loop(bench.adopt, handback.base, handback.top, landed, receipt)

    async def monitor(
        self, seat: WorktreeId, number: int, command: str, tooling: CommandSettings
    ) -> CheckResult:
        commands = Commands(GitWorktree(self._clone, seat.name), seat.slot, tooling)
        return await commands.monitor(number, command)

    async def vet_destination(self, seat: WorktreeId, tip: str, destination: str) -> str:
        worktree = GitWorktree(self._clone, seat.name).path
        return await off_loop(destinations.vet, self._clone.git, tip, worktree, destination)

    async def drop_secret(self, destination: str, key: str, value: str) -> None:
        await off_loop(dropping.drop_secret, self._clone, destination, key, value)
        await self.forget_failures()

    def secrets(self) -> frozenset[str]:
        return Secrets(self._clone).values()

    async def changes(self, base: str, tip: str) -> Changes:
        patch = await off_loop(history.patch, self._clone.git, base, tip)
        files = await off_loop(history.changed_files, self._clone.git, base, tip)
        enough = patch[: 4 * _DIFF_LIMIT + 1]  # a character is four bytes at most
        return Changes(
            head(enough.decode(errors="replace"), _DIFF_LIMIT),
            {readable(name): change for name, change in files.items()},
        )

    async def diff(self, base: str, tip: str) -> bytes:
        return await off_loop(history.patch, self._clone.git, base, tip, "--binary")

    async def apply(self, base: str, tip: str) -> tuple[str, ...]:
        return await off_loop(delivery.apply, self._clone, base, tip)

    async def replay(self, base: str, tip: str, branch: str) -> int:
        return await off_loop(delivery.replay, self._clone, base, tip, branch)

    async def unlanded(self, tip: str, landed: Mapping[str, str | None]) -> dict[str, Path]:
        return {
            bench.name: bench.path
            for bench in worktrees_of(self._clone)
            if bench.name in landed
            and await off_loop(bench.has_unlanded_work, tip, landed[bench.name])
        }

    async def remove_worktrees(self, keep: tuple[str, ...] = ()) -> int:
        unwanted = [bench for bench in worktrees_of(self._clone) if bench.name not in keep]
        for bench in unwanted:
            for pid_file in (bench.pid_file, *bench.monitors.glob("*.pid")):
                await self._clone.launcher.end_leftovers(pid_file)
            await off_loop(bench.remove)
        return len(unwanted)

    async def discard(self) -> None:
        await self.remove_worktrees()
        await off_loop(disk.remove, self._clone.folder)

    def _message(self, summary: str) -> bytes:
        return commit_message(Redactor(Secrets(self._clone).values()).text(plain(summary)))

    def _merge(self, car: str, tip: str) -> str | Conflict:
        git = self._clone.git
        if history.is_plainly_on(git, car, tip):
            return car
        commit = history.read_commit(git, car)
        if marked := history.newly_marked(git, commit.parents[0], car):
            return Conflict(marked)
        if commit.parents == (tip,):
            return car
        if git.agrees("merge-base", "--is-ancestor", car, tip):
            return tip
        tip_tree = history.tree_of(git, tip)
        merged = history.merge_car(git, commit, tip_tree)
        if not merged.clean:
            return Conflict(merged.conflicts)
        if merged.tree == tip_tree:
            return tip
        landing = history.write_commit(git, evolve(commit, tree=merged.tree, parents=(tip,)))
        self._clone.keep(f"landings/{landing}", landing)
        return landing
