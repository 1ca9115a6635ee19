"""Everything that a run remembers."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, Literal, get_args

from attrs import Factory, frozen

from autodev import events
from autodev.codec import stored
from autodev.config.settings import Settings
from autodev.config.team import AUDITOR, EngineSpec, Teammate
from autodev.desk.waits import Wait
from autodev.engines.chain import EngineDelay
from autodev.runs.board.state import Board, Post
from autodev.runs.repository import CheckResult, CommandSettings, Handback, WorktreeId
from autodev.store.step import Step, changed

Ending = Literal["completed", "stopped"]
Cap = Literal["iterations", "spend", "runtime"]
Reason = Literal[Ending, Cap, "user", "audit", "hold", "retries", "engines", "stuck", "error"]
Block = Literal["gate", "proposal", "question"]
WaitReason = Literal["limit", "retry", "hold", Block]
ENDINGS = get_args(Ending)
BLOCKS = get_args(Block)
PUBLISH_PROBLEM = "branch"


@frozen(kw_only=True)
class RunConfig:
    """What whoever started or resumed the run gave it. Nothing else changes them."""

    settings: Settings
    team: tuple[Teammate, ...]
    auditor: tuple[EngineSpec, ...] = ()
    until: datetime | None = None
    path: str = ""
    """`PATH`, the only part of the environment that is stored."""
    metered: tuple[str, ...] = ()
    """The providers that the environment made metered."""
    own_settings: bool = False
    own_team: bool = False
    """They came as arguments, so a resume without arguments keeps them."""
    warnings: tuple[str, ...] = ()

    @property
    def lead(self) -> str:
        return self.team[0].name

    @property
    def names(self) -> list[str]:
        return [teammate.name for teammate in self.team]

    @property
    def engines(self) -> list[EngineSpec]:
        everyone = [engine for teammate in self.team for engine in teammate.chain]
        return list({engine.key: engine for engine in (*everyone, *self.auditor)}.values())

    def tooling(self, env: Mapping[str, str]) -> CommandSettings:
        settings = self.settings
        timeout_s = settings.turn_timeout_min * 60
        return CommandSettings(env, settings.setup_command, settings.verify_command, timeout_s)


@frozen
class Hold:
    since: datetime
    recheck_at: datetime
    gaps: int
    """How many gaps between rechecks there have been. Each is twice the last."""
    text: str
    early: bool = False
    """It was renewed before its recheck was due, by a turn that something else brought on."""


@frozen
class Loop:
    every_min: float
    prompt: str
    next_at: datetime
    ends_at: datetime


@frozen
class Monitor:
    number: int
    owner: str
    command: str


@frozen
class PendingWait:
    """What the run needs to know of an open wait. The desk owns it."""

    participant: str
    kind: str
    blocking: bool
    gist: str
    car: str | None = None
    """If it is a car's gate."""


@frozen
class StackedCar:
    participant: str
    car: str
    """As its author made it. This is what its gate shows."""
    commit: str
    """The car on the one below it, as it will land."""
    summary: str
    checked: bool
    approved: bool = False


@frozen(kw_only=True)
class TurnEffects:
    """What a participant said in its turn that takes effect only afterwards."""

    claim: str | None = None
    hold: str | None = None
    finished_task: bool = False
    raised_card: bool = False
    hands_over: bool = False
    """It added tasks or notes for others, which count however the turn ends."""
    notes: tuple[tuple[str, str], ...] = ()


@frozen(kw_only=True, slots=False)
class Member:
    """A participant or the auditor, as the run sees it."""

    slot: int
    doing: Literal["nothing", "turn", "shelved", "landing", "gated"] = "nothing"
    called: int = 0
    """When it last had a turn, as a count of the run's calls."""
    seen: int = 0
    saw: str = ""
    """The run's `situation` when it was last called."""
    cut_short: bool = False
    intent: TurnEffects = TurnEffects()
    delay: EngineDelay | None = None
    hold: Hold | None = None
    loop: Loop | None = None
    resting: bool = False
    """Its last turn changed nothing, so it has no more while it expects a post."""
    work: str | None = None
    """Its work that has not landed, as last committed."""
    withheld: tuple[str, ...] = ()
    """Files that its last turn changed, and that hold a secret."""
    gated_summary: str = ""
    early_answer: Wait | None = None
    """Its gate, if that was answered while the car was on its way to the stack."""
    restore: tuple[int, str] | None = None
    """The latest restore's number, and the commit that it gave this worktree."""
    landed: str | None = None
    returned: bool = False
    """Its worktree holds work that the train sent back."""
    handbacks: tuple[Handback, ...] = ()
    """Stacked work that is now its own, and may not have reached its worktree yet."""

    @property
    def has_returned_work(self) -> bool:
        return self.returned or bool(self.handbacks)


@frozen(kw_only=True)
class Claim:
    by: str
    engine: EngineSpec
    text: str
    stage: Literal["made", "checking", "auditing"] = "made"
    check: CheckResult | None = None


@frozen
class Halt:
    """Why the run is coming to rest, or has."""

    reason: Reason
    detail: str = ""
    interrupts: bool = False
    """Otherwise turns in flight finish, and their cars and claims are seen through."""


@frozen(kw_only=True)
class Spend:
    usd: float = 0
    metered_usd: float = 0
    """The part that was really billed; the rest is a subscription's list price."""
    unknown_turns: int = 0
    dearest_turn_usd: float = 0


@frozen(kw_only=True, slots=False)
class Counts:
    calls: int = 0
    iterations: int = 0
    landed: int = 0
    unchecked: int = 0
    checkpoints: int = 0
    monitors: int = 0
    gaps: int = 0
    fruitless: int = 0
    """Iterations in a row without verified work."""
    errors: int = 0
    """Steps in a row that failed on AutoDev's own side."""


@stored("RunState")
@frozen(kw_only=True, slots=False)
class RunState:
    id: str
    project: str
    folder: str
    goal: str
    base: str
    tip: str
    terms: RunConfig
    after_seq: int
    """All of the run's events come after this one."""
    as_of: datetime
    runtime_s: float = 0
    members: Mapping[str, Member] = Factory(dict)
    board: Board = Board()
    claim: Claim | None = None
    counts: Counts = Counts()
    spend: Spend = Spend()
    waits: Mapping[str, PendingWait] = Factory(dict)
    monitors: tuple[Monitor, ...] = ()
    amendments: tuple[str, ...] = ()
    """Changes to the goal that the user approved."""
    waiting: WaitReason | None = None
    waiting_until: datetime | None = None
    halt: Halt | None = None
    motion: Literal["moving", "braking", "at rest"] = "moving"
    """Braking is the last part of a halt: the train stops and brings the branch home."""
    troubles: Mapping[str, str] = Factory(dict)
    """Warnings, by what they are about."""
    stack: tuple[StackedCar, ...] = ()
    """Cars on the tip, lowest first, that wait for their own approval or for one below."""

    @property
    def head(self) -> str:
        """What participants work on. Only the tip ever leaves the clone."""
        return self.stack[-1].commit if self.stack else self.tip

    @property
    def branch(self) -> str:
        return f"autodev/{self.id}"

    @property
    def at_rest(self) -> bool:
        return self.motion == "at rest"

    @property
    def finished(self) -> bool:
        return self.at_rest and self.halt is not None and self.halt.reason in ENDINGS

    @property
    def clock_runs(self) -> bool:
        return not self.at_rest and self.waiting in (None, "retry", "hold")

    @property
    def stopped(self) -> bool:
        return self.halt is not None and self.halt.reason == "stopped"

    @property
    def behind_a_gate(self) -> bool:
        return (
            bool(self.stack)
            or any(wait.kind == "gate" for wait in self.waits.values())
            or any(member.doing == "gated" for member in self.members.values())
        )

    @property
    def train(self) -> str:
        return f"{self.id}/train"

    def address(self, name: str) -> str:
        return f"{self.id}/team/{name}"

    def or_the_lead(self, name: str | None) -> str:
        return name if name and name in self.terms.names else self.terms.lead

    @property
    def situation(self) -> str:
        """Changes when work lands or is stacked, or a task is added or finished."""
        board = self.board
        return f"{self.head} {board.last_task} {sum(not t.finished for t in board.tasks)}"

    def unseen(self, name: str) -> list[Post]:
        return [post for post in self.board.posts if post.id > self.members[name].seen]

    def rests(self, name: str) -> bool:
        """A stacked car's gate holds nothing up, so it is cause to rest only until news comes."""
        member = self.members[name]
        return member.resting and (
            member.loop is not None
            or any(
                wait.participant == name and (not wait.car or member.saw == self.situation)
                for wait in self.waits.values()
            )
            or any(monitor.owner == name for monitor in self.monitors)
        )

    def seat(self, name: str) -> WorktreeId:
        return WorktreeId(name, self.members[name].slot)

    def chain(self, name: str) -> list[EngineSpec]:
        if name != AUDITOR:
            return [e for mate in self.terms.team if mate.name == name for e in mate.chain]
        if self.terms.auditor or not self.claim:
            return list(self.terms.auditor)
        author = self.claim.engine.provider, self.claim.engine.command
        return sorted(self.terms.engines, key=lambda e: (e.provider, e.command) == author)


RunStep = Step[RunState]


def update_member(step: RunStep, name: str, **changes: Any) -> None:
    members = step.state.members
    step.update(members={**members, name: changed(members[name], changes)})


def update_counts(step: RunStep, **changes: int) -> None:
    step.update(counts=changed(step.state.counts, changes))


def post(step: RunStep, author: str, kind: str, text: str, to: str | None = None) -> None:
    run = step.state
    seen = {name: run.members[name].seen for name in run.terms.names}
    step.update(board=run.board.posted(author, kind, text, to, step.now).tidied(seen))
    step.emit(events.PostAdded(author, kind, to, text))
