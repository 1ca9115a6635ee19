"""Starting a run, steering it, and taking in its work."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from attrs import Factory, field, frozen

from autodev.host.commands.base import Command, command
from autodev.runs.repository import Advice, Check, Snapshot
from autodev.runs.state import Terms
from autodev.runs.status import Status


@frozen(kw_only=True)
class Given:
    """What a run takes from whoever starts or resumes it.

    Empty `config` and `team` mean the files. On a resume, None keeps what was given before.
    """

    env: Mapping[str, str] | None = field(default=None, repr=False)
    config: Mapping[str, Any] | None = field(default=None, repr=False)
    team: tuple[Mapping[str, Any], ...] | None = None
    until: datetime | None = None


@frozen(kw_only=True)
class Plan:
    """What a run would start from."""

    draft: str
    project: str
    terms: Terms
    unreadable: tuple[str, ...]
    """The warnings that say a settings file was read as empty."""
    snapshot: Snapshot
    advice: Advice


@command("draft")
class Draft(Command[Plan]):
    """Take the snapshot. With no goal, the draft can be tried but not begun."""

    project: str
    goal: str | None
    given: Given = Given()


@command("setup")
class SetUp(Command[Check | None]):
    draft: str


@command("verify")
class Verify(Command[Check | None]):
    draft: str


@command("discard")
class Discard(Command[None]):
    draft: str


@command("begin")
class Begin(Command[Status]):
    draft: str


@command("latest")
class Latest(Command[Status]):
    project: str


@command("overview")
class Overview(Command[list[Status]]):
    """Each project's latest run."""


@command("look")
class Look(Command[Status]):
    run: str


@command("resume")
class Resume(Command[Status]):
    run: str
    given: Given = Given()


@command("say")
class Say(Command[Status]):
    run: str
    text: str
    given: Given = Given()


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
class Replay(Command[int]):
    run: str
    branch: str


@command("unlanded")
class Unlanded(Command[dict[str, str]]):
    """The worktrees that hold work which has not landed, by participant."""

    run: str


@frozen
class Cleaned:
    removed: int
    kept: tuple[str, ...]
    """Worktrees that hold work which has not landed."""


@command("clean")
class Clean(Command[Cleaned]):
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
class Checkpoints(Command[list[Checkpoint]]):
    run: str


@command("restore")
class Restore(Command[int]):
    """Its result is the number of the checkpoint that undoes it."""

    run: str
    number: int
