"""The train's worktree, where a commit is checked with only what set-up adds to it."""

import json
import os
from pathlib import Path

from attrs import asdict, frozen
from filelock import AsyncFileLock

from autodev.git import disk
from autodev.git.bench import Bench
from autodev.git.clone import Clone
from autodev.git.command import join_names, split_names
from autodev.git.history import tree_of
from autodev.git.staging import folders_above
from autodev.git.tooling import Commands, Setup, digest
from autodev.processes import vacate
from autodev.runs.repository import Check, Tooling

_TRAIN = "the.train"  # no participant's name has a dot


@frozen
class Checker:
    clone: Clone
    tooling: Tooling

    async def set_up(self, commit: str) -> Check | None:
        async with self._alone():
            return await self._set_up(commit)

    async def check(self, commit: str) -> Check | None:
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
            setup = await self._set_up(commit)
            if setup and not setup.passed:
                return setup
            check = await self._commands.check(command)
            await disk.off_loop(disk.write, record, json.dumps(asdict(check)).encode())
            return check

    @property
    def _bench(self) -> Bench:
        return Bench(self.clone, _TRAIN)

    @property
    def _commands(self) -> Commands:
        return Commands(self._bench, 0, self.tooling)

    @property
    def _products_file(self) -> Path:
        return self._bench.records / "products"

    def _alone(self) -> AsyncFileLock:
        return AsyncFileLock(self.clone.seats / "checks.running.lock", run_in_executor=False)

    async def _set_up(self, commit: str) -> Check | None:
        await vacate(self._bench.pid_file)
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
        for name in self._untracked():
            if sparing.isdisjoint([name, *folders_above(name)]):
                disk.remove(self._bench.path / name)
        self._bench.copy_included()

    def _record_products(self) -> None:
        included = self.clone.included()
        products = [
            name
            for name in self._untracked()
            if name not in included and not name.endswith("__pycache__")
        ]
        disk.write(self._products_file, join_names(products))

    def _untracked(self) -> list[str]:
        """Ignored files too. A folder with nothing tracked in it is one name."""
        return [name.rstrip("/") for name in self._bench.list_files("--others", "--directory")]


def forget_failures(clone: Clone) -> None:
    for record in clone.checks.glob("[!.]*"):
        if (check := _recall(record)) and not check.passed:
            record.unlink(missing_ok=True)


def _recall(record: Path) -> Check | None:
    return Check(**json.loads(content)) if (content := disk.read(record)) else None
