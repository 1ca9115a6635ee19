"""The train's worktree, where a commit is checked with only what set-up adds to it."""

import json
import os
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from attrs import asdict, frozen
from filelock import AsyncFileLock

from autodev.git import disk
from autodev.git.clone import TRAIN, Clone
from autodev.git.command import join_names, split_names
from autodev.git.history import tree_of
from autodev.git.secrets import Drop
from autodev.git.staging import folders_above
from autodev.git.tooling import Commands, Setup, digest
from autodev.git.worktree import GitWorktree
from autodev.runs.repository import CheckResult, CommandSettings

_FAILED = "failed"


@frozen
class Checker:
    clone: Clone
    tooling: CommandSettings

    async def set_up(self, commit: str) -> CheckResult | None:
        async with self._alone():
            return await self._set_up(commit)

    async def check(self, commit: str) -> CheckResult | None:
        command = self.tooling.verify_command
        if not command:
            return None
        tree = await disk.off_loop(tree_of, self.clone.git, commit)
        record = self.clone.checks / digest(tree, self.tooling.setup_command, command)
        if known := _recall(record):
            return known
        async with self._alone():
            if known := _recall(record):
                return known
            drops = await disk.off_loop(self._bench.secrets.drops)
            setup = await self._set_up(commit)
            if setup and not setup.passed:
                return setup
            check = await self._commands.check(command)
            await disk.off_loop(self._remember, record, check, drops)
            return check

    @property
    def _bench(self) -> GitWorktree:
        return GitWorktree(self.clone, TRAIN)

    @property
    def _commands(self) -> Commands:
        return Commands(self._bench, 0, self.tooling)

    @property
    def _products_file(self) -> Path:
        return self._bench.records / "products"

    def _alone(self) -> AsyncFileLock:
        return AsyncFileLock(self.clone.seats / "checks.running.lock", run_in_executor=False)

    def _remember(self, record: Path, check: CheckResult, drops: list[Drop]) -> None:
        """A secret that came while the check ran may be what it lacked."""
        with self._bench.lock():
            if check.passed or self._bench.secrets.drops() == drops:
                place = record if check.passed else _among_failures(record)
                disk.write(place, json.dumps(asdict(check)).encode())

    async def _set_up(self, commit: str) -> CheckResult | None:
        await self.clone.launcher.end_leftovers(self._bench.pid_file)
        due = await disk.off_loop(self._lay_out, commit)
        if due is None:
            return None
        setup = await self._commands.set_up(due)
        await disk.off_loop(self._record_products)
        return setup

    def _lay_out(self, commit: str) -> Setup | None:
        """Set-up that is due starts from nothing, so a dropped dependency is really gone."""
        self._bench.reset(commit)
        products = set(split_names(disk.read(self._products_file)))
        if products and self.tooling.setup_command and not self._commands.due_setup():
            self._sweep(sparing=products)
            if all(os.path.lexists(self._bench.path / name) for name in products):
                return None
        disk.remove(self._products_file)
        self._sweep(sparing=set())
        return self._commands.due_setup()

    def _sweep(self, sparing: set[str]) -> None:
        with self._bench.lock():
            for name in self._untracked():
                if sparing.isdisjoint([name, *folders_above(name)]):
                    disk.remove(self._bench.path / name)
            self._bench.supply_private_files()

    def _record_products(self) -> None:
        included = self.clone.included()
        products = [
            name
            for name in self._untracked()
            if name not in included and not name.endswith("__pycache__")
        ]
        disk.write(self._products_file, join_names(products))

    def _untracked(self) -> list[str]:
        """Ignored files too, but no secret's. A folder with nothing to keep is one name."""
        names = (name.rstrip("/") for name in self._bench.list_files("--others", "--directory"))
        return list(self._without(self._bench.secrets.destinations(), names))

    def _without(self, kept: Collection[str], names: Iterable[str]) -> Iterator[str]:
        holders = {folder for name in kept for folder in folders_above(name)}
        for name in names:
            path = self._bench.path / name
            if name in holders and disk.is_folder(path):
                yield from self._without(kept, (f"{name}/{child.name}" for child in path.iterdir()))
            elif name not in kept or disk.is_folder(path):
                yield name


def forget_failures(clone: Clone) -> None:
    for record in (clone.checks / _FAILED).glob("[!.]*"):
        record.unlink(missing_ok=True)


def _among_failures(record: Path) -> Path:
    """They lie apart, so that a resume need not read a long run's every pass to find them."""
    return record.parent / _FAILED / record.name


def _recall(record: Path) -> CheckResult | None:
    content = disk.read(record) or disk.read(_among_failures(record))
    return CheckResult(**json.loads(content)) if content else None
