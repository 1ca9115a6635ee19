"""Invariants of the branch."""

from autodev.engines.provider import Turn
from autodev.events import Event
from autodev.runs.state import RunState
from autodev.sim.checkers.complaint import require
from autodev.sim.observer import Observer
from autodev.sim.repository import BUG, MemoryRepository


class NoWorkLost(Observer):
    def __init__(self) -> None:
        self._made: dict[str, str] = {}
        self._landed: frozenset[str] = frozenset()
        self._saved: frozenset[str] = frozenset()

    def work_made(self, turn: Turn, piece: str) -> None:
        self._made[piece] = turn.participant

    def event(self, event: Event, run: RunState, repository: MemoryRepository) -> None:
        if event.event == "car.landed":
            tree = repository.trees[event.fields["commit"]]
            require(tree > self._landed, "a landing lost earlier work, or added nothing")
            unchecked = not run.terms.settings.verify_command or repository.check_times_out
            require(
                BUG not in repository.trees[event.fields["tip"]] or unchecked,
                "work that fails the check has landed",
            )
            self._landed = tree
        elif event.event == "checkpoint.saved":
            commits = (event.fields["tip"], *event.fields["work"].values())
            self._saved = frozenset().union(*(repository.trees[commit] for commit in commits))
        elif event.event == "checkpoint.restored":
            require(self._made.keys() <= self._saved, "a restore dropped work without saving it")
            self._made, self._landed = {}, repository.trees[event.fields["commit"]]
        elif event.event in ("run.paused", "run.completed", "run.stopped"):
            on_branch = repository.trees.get(repository.published or "")
            require(on_branch == self._landed, "the run rests, and its branch has not come home")
            for piece, author in self._made.items():
                kept = piece in self._landed or piece in repository.worktrees[author]
                require(kept, f"{author}'s {piece} is neither landed nor in its worktree")


class CompletedMeansAudited(Observer):
    def __init__(self) -> None:
        self._audited: str | None = None

    def event(self, event: Event, run: RunState, repository: MemoryRepository) -> None:
        if event.event == "audit.passed":
            self._audited = event.fields["commit"]
        elif event.event in ("car.landed", "run.resumed"):
            self._audited = None
        elif event.event == "run.completed":
            require(self._audited == run.tip, "the run completed on a tip that was not audited")
