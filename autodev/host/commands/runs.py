"""Starting a run, run_commands it, and taking in its work."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from attrs import Factory, field, frozen

from autodev.host.commands.base import Command, command
from autodev.runs.repository import CheckResult, Snapshot, SuggestedCommands
from autodev.runs.state import RunConfig
from autodev.runs.status import Status


@frozen(kw_only=True)
class RunOverrides:
    """What a run takes from whoever starts or resumes it.

    Empty `config` and `team` mean the files. On a resume, None keeps what was given before.
    """

    env: Mapping[str, str] | None = field(default=None, repr=False)
    config: Mapping[str, Any] | None = field(default=None, repr=False)
    team: tuple[Mapping[str, Any], ...] | None = None
    until: datetime | None = None


@frozen(kw_only=True)
class RunPlan:
    """What a run would start from."""

    draft: str
    project: str
    terms: RunConfig
    unreadable: tuple[str, ...]
    """The warnings that say a settings file was read as empty."""
    snapshot: Snapshot
    advice: SuggestedCommands


@command("draft")
class CreateDraft(Command[RunPlan]):
    """Take the snapshot. With no goal, the draft can be tried but not begun."""

    project: str
    goal: str | None
    given: RunOverrides = RunOverrides()


@command("setup")
class SetUpDraft(Command[CheckResult | None]):
    draft: str


@command("verify")
class CheckDraft(Command[CheckResult | None]):
    draft: str


@command("discard")
class DiscardDraft(Command[None]):
    draft: str


@command("begin")
class StartDraft(Command[Status]):
    draft: str


@command("latest")
class GetCurrentRun(Command[Status]):
    project: str


@command("overview")
class Overview(Command[list[Status]]):
    """Each project's latest run."""


@command("look")
class GetStatus(Command[Status]):
    run: str


@command("resume")
class Resume(Command[Status]):
    run: str
    given: RunOverrides = RunOverrides()


@command("say")
class Say(Command[Status]):
    run: str
    text: str
    given: RunOverrides = RunOverrides()


@command("pause")
class Pause(Command[Status]):
    run: str


@command("stop")
class Stop(Command[Status]):
    run: str


@command("diff")
class Diff(Command[bytes]):
    run: str
    car: str | None = None
    """One that waits at a gate, instead of all that has landed."""


@command("apply")
class Apply(Command[tuple[str, ...]]):
    run: str


@command("replay")
class ApplyToBranch(Command[int]):
    run: str
    branch: str


@command("unlanded")
class ListUnlanded(Command[dict[str, str]]):
    """The worktrees that hold work which has not landed, by participant."""

    run: str


@frozen
class CleanResult:
    removed: int
    kept: tuple[str, ...]
    """Worktrees that hold work which has not landed."""


@command("clean")
class Clean(Command[CleanResult]):
    project: str
    force: bool = False


@frozen(kw_only=True)
class Checkpoint:
    number: int
    at: datetime
    participant: str | None
    text: str
    tip: str
    work: Mapping[str, str]
    """Each participant's work that had not landed, as a commit."""
    stack: Sequence[Mapping[str, Any]] = ()
    """The cars that were stacked on the tip, lowest first."""
    handbacks: Mapping[str, Sequence[Sequence[str]]] = Factory(dict)
    """Denied work that was on its way to a participant, as pairs of a base and a top commit."""


@command("checkpoints")
class ListCheckpoints(Command[list[Checkpoint]]):
    run: str


@command("restore")
class Restore(Command[int]):
    """Its result is the number of the checkpoint that undoes it."""

    run: str
    number: int
