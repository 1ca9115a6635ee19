"""One checker for each invariant. They judge by what they see, never by the rules under test."""

from collections import Counter
from datetime import datetime, timedelta

from attrs import define

from actors import testing
from autodev.config.team import EngineSpec
from autodev.engines.provider import Finished, Limited, Outcome, Turn
from autodev.events import Event
from autodev.runs.state import RunState
from autodev.sim.observer import Observer
from autodev.sim.repository import BUG, MemoryRepository
from autodev.sim.scenario import Action

HOUR = timedelta(hours=1)
SLACK = timedelta(seconds=1)


class Complaint(Exception):
    pass


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise Complaint(otherwise)


class OneTurnPerWorktree(Observer):
    def __init__(self) -> None:
        self._occupied: set[object] = set()

    def turn_began(self, turn: Turn, session: str) -> None:
        require(turn.cwd not in self._occupied, f"two agents are in the worktree {turn.cwd}")
        self._occupied.add(turn.cwd)
        require(len(self._occupied) <= turn.settings.max_parallel, "too many turns run at once")

    def turn_over(self, turn: Turn, outcome: Outcome | None, session_usd: float) -> None:
        self._occupied.discard(turn.cwd)


@define
class KnownLimit:
    engine: EngineSpec
    told_by: str
    model_only: bool
    resets_at: datetime
    learned_at: datetime
    last_tried: datetime

    def covers(self, engine: EngineSpec) -> bool:
        same_model = engine.model == self.engine.model
        return engine.provider == self.engine.provider and (same_model or not self.model_only)


class KnowsLimits(Observer):
    """Keeps the limits that the host has been told of and has stored."""

    def __init__(self) -> None:
        self._limits: list[KnownLimit] = []
        self._last: dict[str, tuple[EngineSpec, Outcome | None]] = {}

    def limits_on(self, engine: EngineSpec) -> list[KnownLimit]:
        return [limit for limit in self._limits if limit.covers(engine)]

    def turn_over(self, turn: Turn, outcome: Outcome | None, session_usd: float) -> None:
        self._last[turn.participant] = turn.engine, outcome

    def event(self, event: Event, run: RunState, repository: MemoryRepository) -> None:
        if event.event == "turn.started":
            for engine in run.terms.engines:
                if engine.label == event.fields["engine"]:
                    self.tried(event.fields["participant"], engine, event.at)
        elif event.event == "turn.ended" and event.fields["outcome"] in ("ok", "limited"):
            engine, outcome = self._last[event.fields["participant"]]
            if isinstance(outcome, Finished):
                began_at = event.at - timedelta(seconds=event.fields["durationS"])
                disproved = [
                    it for it in self.limits_on(engine) if it.learned_at < began_at + SLACK
                ]
                self._limits = [limit for limit in self._limits if limit not in disproved]
            elif isinstance(outcome, Limited) and outcome.resets_at:
                scope = outcome.model_only
                old = [limit for limit in self.limits_on(engine) if limit.model_only == scope]
                self._limits = [limit for limit in self._limits if limit not in old]
                self._limits.append(
                    KnownLimit(
                        engine,
                        event.fields["participant"],
                        scope,
                        outcome.resets_at,
                        event.at,
                        event.at,
                    )
                )

    def tried(self, name: str, engine: EngineSpec, now: datetime) -> None:
        for limit in self.limits_on(engine):
            limit.last_tried = now


class NoTurnOnALimitedEngine(KnowsLimits):
    def tried(self, name: str, engine: EngineSpec, now: datetime) -> None:
        for limit in self.limits_on(engine):
            at_once = now == limit.learned_at and name != limit.told_by
            allowed = at_once or now >= limit.resets_at or now >= limit.last_tried + HOUR - SLACK
            require(allowed, f"{engine.label} got a turn though it is known to be limited")
        super().tried(name, engine, now)


class EveryDollarOnce(Observer):
    """What a dead host never heard must be flagged, and found when the conversation resumes."""

    def __init__(self) -> None:
        self._sessions: dict[str, str] = {}
        self._true_usd: dict[str, float] = {}
        self._counted_usd: Counter[str] = Counter()
        self._ended: set[tuple[str, int]] = set()
        self._total_usd = 0.0

    def turn_began(self, turn: Turn, session: str) -> None:
        self._sessions[turn.participant] = session

    def turn_over(self, turn: Turn, outcome: Outcome | None, session_usd: float) -> None:
        self._true_usd[self._sessions[turn.participant]] = session_usd

    def event(self, event: Event, run: RunState, repository: MemoryRepository) -> None:
        if event.event != "turn.ended":
            return
        name, usd = event.fields["participant"], event.fields["usd"]
        require((name, event.fields["turn"]) not in self._ended, f"{name}'s turn ended twice")
        self._ended.add((name, event.fields["turn"]))
        self._total_usd += usd or 0
        require(abs(run.spend.usd - self._total_usd) < 1e-4, "the spend is not the turns' sum")
        require(usd is not None or run.spend.unknown_turns, "an unknown cost was not flagged")
        if (session := self._sessions.pop(name, None)) and usd is not None:
            self._counted_usd[session] += round(usd * 1e6)
            counted, true = self._counted_usd[session] / 1e6, self._true_usd[session]
            require(abs(counted - true) < 1e-4, f"{name} spent ${true}, and ${counted} is counted")


class CapsHold(Observer):
    def __init__(self) -> None:
        self._usd = self._usd_before = 0.0
        self._iterations = self._in_flight = 0
        self._ended_at: datetime | None = None

    def event(self, event: Event, run: RunState, repository: MemoryRepository) -> None:
        participants, caps = event.fields.get("role") == "participant", run.terms.settings
        if event.event == "turn.ended":
            if event.at != self._ended_at:
                self._ended_at, self._usd_before = event.at, self._usd
            self._usd += event.fields["usd"] or 0
            self._in_flight -= participants
            self._iterations += participants and event.fields["outcome"] == "ok"
        elif event.event == "turn.started" and participants:
            self._in_flight += 1
            # A turn that was called as another ended was in flight, as far as the cap knew.
            usd = (
                self._usd_before
                if event.at == self._ended_at and len(run.terms.team) > 1
                else self._usd
            )
            require(usd < (caps.max_spend_usd or 1e9) + 1e-6, "a turn began over budget")
            require(
                self._iterations + self._in_flight <= caps.max_iterations,
                "a turn began past maxIterations",
            )
            in_time = run.runtime_s < (caps.max_runtime_min or 1e9) * 60 + 1
            require(in_time, "a turn began past maxRuntimeMin")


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


class NoCommandLost(Observer):
    def __init__(self) -> None:
        self._unread: list[str] = []

    def user_acts(self, action: Action) -> None:
        if action.do == "say":
            self._unread.append(action.text)

    def user_answered(self, action: Action, run: RunState, *, accepted: bool) -> None:
        if action.do == "say" and not accepted and action.text in self._unread:
            self._unread.remove(action.text)
        elif accepted and action.do in ("pause", "stop"):
            stopped = run.halt and run.halt.reason == "stopped"
            require(run.halt and (stopped or action.do == "pause"), f"a {action.do} had no effect")
        elif accepted and action.do == "start":
            require(not run.halt or run.halt.reason != "user", "a start had no effect")

    def turn_over(self, turn: Turn, outcome: Outcome | None, session_usd: float) -> None:
        if isinstance(outcome, Finished) and turn.role == "participant":
            self._unread = [text for text in self._unread if text not in turn.prompt]

    def calm(self, run: RunState, repository: MemoryRepository) -> None:
        completed = run.finished and run.halt and run.halt.reason == "completed"
        require(not (completed and self._unread), "the run completed with a message unread")


class OnlyTheUserResumes(Observer):
    def __init__(self) -> None:
        self._resting = False
        self._user_may_resume = False

    def user_acts(self, action: Action) -> None:
        self._user_may_resume = action.do in ("start", "say", "restore")

    def user_answered(self, action: Action, run: RunState, *, accepted: bool) -> None:
        self._user_may_resume = False

    def event(self, event: Event, run: RunState, repository: MemoryRepository) -> None:
        if event.event in ("run.paused", "run.completed", "run.stopped"):
            self._resting = True
        elif event.event == "run.resumed":
            require(self._user_may_resume, "the run resumed by itself")
            self._resting = False
        elif event.event in ("turn.started", "turn.ended", "car.landed"):
            require(not self._resting, f"{event.event} happened while the run was at rest")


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


class NothingDueWaits(KnowsLimits):
    """While there is room, whoever is due must have a reason not to use any of its engines."""

    _RETRY_MIN = (0, 1, 2, 4, 8, 15, 30)

    def __init__(self) -> None:
        super().__init__()
        self._working = 0
        self._failures = Counter[str]()
        self._retry_at: dict[str, datetime] = {}
        self._benched: dict[tuple[str, str], datetime] = {}

    def turn_began(self, turn: Turn, session: str) -> None:
        self._working += 1

    def turn_over(self, turn: Turn, outcome: Outcome | None, session_usd: float) -> None:
        super().turn_over(turn, outcome, session_usd)
        self._working -= 1

    def event(self, event: Event, run: RunState, repository: MemoryRepository) -> None:
        super().event(event, run, repository)
        if event.event == "run.resumed":
            self._failures, self._retry_at, self._benched = Counter(), {}, {}
        elif event.event == "turn.ended":
            name, outcome = event.fields["participant"], event.fields["outcome"]
            if outcome == "ok":
                self._failures[name], self._retry_at[name] = 0, event.at
            elif outcome == "unusable":
                self._benched[name, event.fields["engine"]] = event.at + HOUR
            elif outcome == "failed" or (outcome == "limited" and not event.fields["resetsAt"]):
                minutes = next(iter(self._RETRY_MIN[self._failures[name] :]), 60)
                self._failures[name] += 1
                self._retry_at[name] = event.at + timedelta(minutes=minutes)

    def calm(self, run: RunState, repository: MemoryRepository) -> None:
        busy = self._working or repository.checking
        if run.at_rest or run.counts.errors or (busy and not self._plainly_has_room(run)):
            return
        now = testing.now()
        for name in self._due(run, now):
            free = [e.label for e in run.chain(name) if self._is_free(name, e, now - SLACK)]
            require(not free, f"{name} is due a turn and could have it on {', '.join(free)}")
        require(busy or run.waiting, "nothing is under way, and the run does not say why")

    def _plainly_has_room(self, run: RunState) -> bool:
        caps = run.terms.settings
        near_a_cap = (
            caps.max_spend_usd or run.counts.iterations + self._working >= caps.max_iterations
        )
        return self._working < caps.max_parallel and not (run.halt or run.claim or near_a_cap)

    def _due(self, run: RunState, now: datetime) -> list[str]:
        if run.claim:
            return [] if run.claim.stage == "made" and (run.waits or run.waiting) else ["auditor"]
        team = {name: run.members[name] for name in run.terms.names}
        takers = sum(member.doing == "turn" for member in team.values())
        tasks = [task for task in run.board.tasks if not task.pending_on and not task.finished]
        spare = sum(not task.holder for task in tasks) > takers
        due = [
            name
            for name, member in team.items()
            if any(post.to == name and post.id > member.seen for post in run.board.posts)
            or (
                member.hold.recheck_at < now - SLACK
                if member.hold
                else (spare or any(task.holder == name for task in tasks)) and not run.rests(name)
            )
            or member.cut_short
        ]
        expecting = any(m.hold or m.doing != "nothing" or run.rests(n) for n, m in team.items())
        ready = [name for name in due if team[name].doing == "nothing"]
        return ready if due or expecting else [run.terms.lead]

    def _is_free(self, name: str, engine: EngineSpec, now: datetime) -> bool:
        excuses = [self._retry_at.get(name, now), self._benched.get((name, engine.label), now)]
        for limit in self.limits_on(engine):
            reset = limit.resets_at + timedelta(seconds=5)
            # A reset that is promised for "now" may be backed off from, by up to an hour.
            doubted = limit.resets_at < limit.last_tried + timedelta(minutes=1)
            hourly = limit.last_tried + HOUR + timedelta(minutes=1)
            excuses.append(hourly if doubted else min(reset, hourly))
        return max(excuses) <= now


class NoWaitLost(Observer):
    """A wait is open until it is settled, once; and only an approval lets a gated car land."""

    def __init__(self) -> None:
        self._open: set[str] = set()
        self._seen: set[str] = set()
        self._unposted: set[str] = set()
        self._approvals = 0

    def event(self, event: Event, run: RunState, repository: MemoryRepository) -> None:
        said = event.fields
        if event.event == "wait.opened":
            require(said["id"] not in self._seen, f"{said['id']} was opened twice")
            self._seen.add(said["id"])
            self._open.add(said["id"])
        elif event.event in ("wait.answered", "wait.cancelled"):
            require(said["id"] in self._open, f"{said['id']} was settled twice")
            self._open.remove(said["id"])
            self._approvals += said["kind"] == "gate" and said.get("state") == "answered"
            if said.get("by") == "user" and said["kind"] != "gate":
                self._unposted.add(said["id"])
        elif event.event == "post.added":
            self._unposted = {id for id in self._unposted if f" {id}: " not in said["text"]}
        elif event.event == "car.landed" and run.terms.settings.gate_mode == "gated":
            self._approvals -= 1
            require(self._approvals >= 0, "a gated car landed without an approval")

    def calm(self, run: RunState, repository: MemoryRepository) -> None:
        if run.finished:  # it may have no actor to hear of changes
            return
        require(self._open == run.waits.keys(), "the run and the desk differ on what is open")
        require(not self._unposted, f"the answer to {min(self._unposted, default='')} is lost")


class AnnouncedOnce(Observer):
    def __init__(self) -> None:
        self._received: set[int] = set()
        self._owed: set[int] = set()
        self._since = testing.now()

    def notified(self, id: int) -> None:
        require(id not in self._received, f"event {id} was announced twice")
        self._received.add(id)

    def event(self, event: Event, run: RunState, repository: MemoryRepository) -> None:
        by_itself = event.event == "run.paused" and event.fields["reason"] != "user"
        if by_itself or event.event in ("wait.opened", "run.completed", "engine.unusable"):
            self._owed.add(event.seq)
            self._since = event.at
        elif event.event.startswith("notify."):
            require(
                event.fields["id"] in self._owed, "something was announced twice or uncalled for"
            )
            self._owed.remove(event.fields["id"])

    def calm(self, run: RunState, repository: MemoryRepository) -> None:
        overdue = testing.now() - self._since > timedelta(minutes=1)
        require(not (self._owed and overdue), "something was never announced")


class AwakeWhileActive(Observer):
    def __init__(self) -> None:
        self._holds = 0

    def kept_awake(self, held: bool) -> None:
        self._holds += 1 if held else -1

    def machine_suspended(self) -> None:
        require(not self._holds, "the machine was put to sleep under an active run")

    def calm(self, run: RunState, repository: MemoryRepository) -> None:
        active = not run.at_rest and run.waiting in (None, "limit", "retry", "hold")
        require(self._holds or not active, "a run is active, and the machine is not kept awake")


CHECKERS = (
    OneTurnPerWorktree,
    NoTurnOnALimitedEngine,
    EveryDollarOnce,
    CapsHold,
    NoWorkLost,
    NoCommandLost,
    OnlyTheUserResumes,
    CompletedMeansAudited,
    NothingDueWaits,
    NoWaitLost,
    AnnouncedOnce,
    AwakeWhileActive,
)
