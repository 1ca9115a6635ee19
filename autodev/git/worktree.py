"""One seat's worktree. Its files are the truth, whatever an agent did with git."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from attrs import asdict, evolve, frozen
from filelock import FileLock

from autodev.git import disk
from autodev.git.agent_git import AgentGit
from autodev.git.clone import Clone
from autodev.git.command import Git
from autodev.git.history import commit_now, merge_trees, newly_marked, read_commit, tree_of
from autodev.git.leaks import Leaks, check_out_around
from autodev.git.secrets import Drop, Secrets
from autodev.git.staging import stage, unstaged
from autodev.git.submodules import place_submodules


@frozen
class _Position:
    """Where AutoDev last left a worktree."""

    head: str
    head_tree: str
    tree: str
    """The files. Their index is named after it, so that a crash cannot set the two apart."""
    withheld: Sequence[str] = ()
    """Files that differ from that tree, because they hold a secret."""
    base: str | None = None
    """What the seat's own work is on. If that was stacked, a later tip may lack it."""
    receipt: str | None = None
    """Stamped as part of a move that must not be made twice."""


@frozen
class _Work:
    """The files as they now are, and the commit that they were made from."""

    base: str
    base_tree: str
    tree: str
    withheld: Sequence[str]

    @property
    def position(self) -> _Position:
        return _Position(self.base, self.base_tree, self.tree, self.withheld, self.base)


@frozen
class GitWorktree:
    clone: Clone
    name: str

    @property
    def path(self) -> Path:
        return self.clone.trees / self.name

    @property
    def records(self) -> Path:
        return self.clone.seats / self.name

    @property
    def pid_file(self) -> Path:
        return self.records / "pid"

    @property
    def monitors(self) -> Path:
        return self.records / "monitors"

    @property
    def secrets(self) -> Secrets:
        return Secrets(self.clone)

    @property
    def withheld(self) -> Sequence[str]:
        position = _read(self._position_file)
        return position.withheld if position else ()

    @property
    def agent_git(self) -> AgentGit:
        return AgentGit(self.clone, self.records / "git", self.path)

    def catch_up(self, tip: str, landed: str | None) -> tuple[str, ...]:
        """Put the unlanded work on the tip, and name the files that clash."""
        with self._held() as position:
            if position is None:
                self._move_to(tip)
                return ()
            work = self._work(position, tip, landed)
            tip_tree = self._tree_of(tip, position)
            merged = merge_trees(self.clone.git, work.base_tree, work.tree, tip_tree)
            clashes = self._note_clashes(merged.conflicts, landed)
            target = _Position(tip, tip_tree, merged.tree, work.withheld, tip)
            if merged.tree == work.tree:
                self._settle(target)
            else:
                self._settle(work.position)
                self._move(target)
            self._furnish(merged.tree)
            if merged.tree == tip_tree:
                return merged.conflicts
            marked = newly_marked(self.clone.git, tip_tree, merged.tree)
            return tuple(sorted({*clashes, *marked}))

    def adopt(self, base: str, top: str, landed: str | None, receipt: str) -> None:
        """Make all from `base` to `top` the seat's own work, once for each receipt.

        What the seat has done meanwhile goes on `top`, which it was most likely made on.
        """
        with self._held() as position:
            if self.clone.stamp(receipt).exists():
                return
            tree, withheld = tree_of(self.clone.git, top), self.withheld
            if position:
                work = self._work(position, top, landed)
                merged = merge_trees(self.clone.git, work.base_tree, work.tree, tree)
                self._note_clashes(merged.conflicts, landed)
                self._settle(work.position)
                tree, withheld = merged.tree, work.withheld
            base_tree = tree_of(self.clone.git, base)
            self._move(_Position(base, base_tree, tree, withheld, base, receipt))
            self._furnish(tree)

    def reset(self, commit: str) -> None:
        """Make every tracked file the commit's, whatever was there."""
        with self._held():
            self._move_to(commit)

    def revert(self, commit: str, base: str) -> None:
        """Make the files the commit's, as work on `base`. Ignored and private ones stay."""
        with self._held():
            tree = tree_of(self.clone.git, commit)
            self._move(_Position(base, tree_of(self.clone.git, base), tree, base=base))
            git = self._git(self._index_of(tree))
            # Removing a .gitignore brings more to light.
            while added := unstaged(git, self.secrets.private(), modified=False):
                for name in added:
                    disk.remove(self.path / name)
                    disk.prune((self.path / name).parent, self.path)
            self._furnish(tree)

    def capture(self, tip: str, message: bytes, landed: str | None) -> str | None:
        with self._held() as position:
            if position is None:
                return None
            work = self._work(position, tip, landed)
            if work.tree == work.base_tree:
                if work.withheld or position.withheld:
                    self._settle(work.position)
                return None
            if self._is_car_of(position, work, message):
                car = position.head
            else:
                car = commit_now(self.clone.git, work.tree, work.base, message)
            self.clone.keep(f"cars/{car}", car)
            self._settle(_Position(car, work.tree, work.tree, work.withheld, work.base))
            return car

    def has_unlanded_work(self, tip: str, landed: str | None) -> bool:
        with self._held() as position:
            if position is None:
                return False
            work = self._work(position, tip, landed)
            tip_tree = self._tree_of(tip, position)
            merged = merge_trees(self.clone.git, work.base_tree, work.tree, tip_tree)
            return merged.tree != tip_tree or not merged.clean or bool(work.withheld)

    def list_files(self, *options: str) -> list[str]:
        """`git ls-files`, against the files as AutoDev last left them."""
        position = _read(self._position_file)
        assert position
        return self._git(self._index_of(position.tree)).names("ls-files", *options)

    def receive(self, values: Mapping[Drop, str]) -> bool:
        """Put secrets in their files, and say whether all found a place. Hold the lock."""
        self.agent_git.ignore(drop.destination for drop in values)
        placed = [self.secrets.place(self.path, drop, value) for drop, value in values.items()]
        return all(placed)

    def supply_private_files(self) -> None:
        """Hold the lock."""
        self.receive(self.secrets.current())
        for name in self.clone.included():
            source, target = self.clone.project / name, self.path / name
            if not os.path.lexists(target) and source.is_file():
                disk.copy(source.resolve(), target)

    def lock(self) -> FileLock:
        """Held while AutoDev reads or changes the files, but not while a program runs there."""
        return FileLock(self.clone.seats / f"{self.name}.lock")

    def remove(self) -> None:
        with self.lock():
            if disk.is_folder(self.path):  # the link goes first: no half-removal may pass for work
                disk.remove(self.path / ".git")
            disk.remove(self.path)
            disk.remove(self._position_file)
            disk.remove(self.records)

    @property
    def _position_file(self) -> Path:
        return self.records / "position.json"

    @property
    def _move_file(self) -> Path:
        return self.records / "move.json"

    @property
    def _draft_index(self) -> Path:
        return self.records / "draft-index"

    def _index_of(self, tree: str) -> Path:
        return self.records / f"{tree}.index"

    def _git(self, index: Path) -> Git:
        git = evolve(self.clone.git, cwd=self.path)
        return git.using(GIT_WORK_TREE=self.path, GIT_INDEX_FILE=index)

    @contextmanager
    def _held(self) -> Iterator[_Position | None]:
        """Have the worktree alone, mended of whatever a crash or an agent did to it."""
        with self.lock():
            if unfinished := _read(self._move_file):
                self._move(unfinished)
            position = _read(self._position_file)
            if position and not self.agent_git.is_linked:
                self._restore_missing_files()
                self.agent_git.link()
            yield position

    def _draft(self) -> Git:
        """Git with a fresh copy of the index, which counts only once `_settle` takes it."""
        if not disk.is_folder(self.path):
            disk.remove(self.path)
            self.path.mkdir(parents=True)
        disk.remove(self._draft_index.with_suffix(".lock"))
        disk.remove(self._draft_index)
        if position := _read(self._position_file):
            disk.copy(self._index_of(position.tree), self._draft_index)
        return self._git(self._draft_index)

    def _note_clashes(self, found: Sequence[str], landed: str | None) -> set[str]:
        """A clash that leaves no marker is named at every turn, until the seat's work lands."""
        record = self.records / "clashes.json"
        since, earlier = json.loads(disk.read(record) or b"[null, []]")
        clashes = {*found, *(earlier if since == landed else ())}
        if found:
            disk.write(record, json.dumps([landed, sorted(clashes)]).encode())
        return clashes

    def _work(self, position: _Position, tip: str, landed: str | None) -> _Work:
        """Files that an agent took back to an old commit are measured from that commit.

        A car that landed as another commit is no ancestor of the tip, but is as good as one.
        So is a stacked commit that the worktree was given, and that has since been denied.
        """
        shared = [commit for commit in (tip, landed, position.base) if commit]
        base = self.agent_git.fork_point(*shared) or self.clone.git.text(
            "merge-base", position.head, *shared
        )
        base_tree = self._tree_of(base, position)
        git = self._draft()
        if base_tree != position.tree:
            git.run("read-tree", "--reset", base_tree)
        leaks = Leaks.of(self.secrets.values())
        leaks.purge(self.agent_git.path / "objects")
        changed = unstaged(git, self.secrets.private(), attic=self.records / "attic")
        if withheld := leaks.among(self.path, changed):
            withheld = leaks.less_those_in(git, base_tree).among(self.path, withheld)
        tree = git.text("write-tree") if stage(git, changed - withheld) else base_tree
        return _Work(base, base_tree, tree, sorted(withheld))

    def _tree_of(self, commit: str, position: _Position) -> str:
        return position.head_tree if commit == position.head else tree_of(self.clone.git, commit)

    def _is_car_of(self, position: _Position, work: _Work, message: bytes) -> bool:
        if position.head_tree != work.tree:
            return False
        head = read_commit(self.clone.git, position.head)
        return (head.parents, head.message) == ((work.base,), message)

    def _move_to(self, commit: str) -> None:
        tree = tree_of(self.clone.git, commit)
        self._move(_Position(commit, tree, tree, base=commit))
        self._furnish(tree)

    def _move(self, target: _Position) -> None:
        """The target is written down first, so a half-made move is finished and never captured."""
        _write(self._move_file, target)
        secrets = self.secrets.current()  # a commit from before the drop may track a destination
        if target.withheld and (position := _read(self._position_file)):
            check_out_around(self._draft(), target.withheld, position.tree, target.tree)
        else:
            self._draft().run("read-tree", "--reset", "-u", "--no-sparse-checkout", target.tree)
        self._settle(target)
        self.receive(secrets)
        if not self.agent_git.is_linked:
            self.agent_git.link()
        if target.receipt:
            disk.write(self.clone.stamp(target.receipt), b"")
        self._move_file.unlink()

    def _settle(self, position: _Position) -> None:
        """Record that the draft index holds the position's tree."""
        index = self._draft_index.replace(self._index_of(position.tree))
        _write(self._position_file, position)
        self.agent_git.point_at(position.head, index)
        for outdated in set(self.records.glob("*.index")) - {index}:
            outdated.unlink()

    def _restore_missing_files(self) -> None:
        git = self._draft()
        missing = git.run("ls-files", "-z", "--deleted").stdout
        git.run("checkout-index", "--force", "-z", "--stdin", stdin=missing)

    def _furnish(self, tree: str) -> None:
        place_submodules(self.clone.git, tree, self.clone.project, self.path)
        self.supply_private_files()


def worktrees_of(clone: Clone) -> list[GitWorktree]:
    return [
        GitWorktree(clone, path.name) for path in sorted(clone.seats.glob("*")) if path.is_dir()
    ]


def _read(path: Path) -> _Position | None:
    return _Position(**json.loads(content)) if (content := disk.read(path)) else None


def _write(path: Path, position: _Position) -> None:
    disk.write(path, json.dumps(asdict(position)).encode())
