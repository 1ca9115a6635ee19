"""Invariants of auto mode, the watch and the morning list."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime

from actors import testing
from autodev import events
from autodev.engines.provider import Finished, Outcome, Turn
from autodev.events import Event
from autodev.night.morning import Morning
from autodev.runs.state import RunState
from autodev.sim.observer import Observer, require
from autodev.sim.repository import InMemoryRepository
from autodev.sim.scenario import ScheduledAction


class AutoModeTracker(Observer):
    def __init__(self) -> None:
        self.on = False
        self.switched_at: datetime | None = None

    def event(self, event: Event, run: RunState, repository: InMemoryRepository) -> None:
        if isinstance(event.data, events.AutoOn | events.AutoOff):
            self.on, self.switched_at = isinstance(event.data, events.AutoOn), event.at

    @property
    def on_or_just_switched(self) -> bool:
        return self.on or testing.now() == self.switched_at


class NoticeLifecycleIsValid(AutoModeTracker):
    def __init__(self) -> None:
        super().__init__()
        self._notice: Sequence[str] | None = None
        self._told: set[str] = set()
        self._parked_in_a_row = self._crashes = 0
        self._ended_well = self._holds = False

    def tower_started(self, turn: Turn) -> None:
        if turn.role == "main-tower" and "\n# A notice\n" in turn.prompt:
            require(self.on_or_just_switched, "a notice went to a turn after the night")
            require(self._notice, "a turn took a notice that was never sent")
            require(self._crashes < 2, "a notice that crashed two turns got a third")
            self._holds, self._ended_well = True, False

    def tower_ended(self, turn: Turn, outcome: Outcome | None) -> None:
        if turn.role == "main-tower":
            self._ended_well, self._holds = self._holds and isinstance(outcome, Finished), False

    def tower_event(self, event: Event) -> None:
        if isinstance(turn := event.data, events.TurnEnded):
            self._crashes += turn.outcome == "failed" and turn.about == "notice"

    def event(self, event: Event, run: RunState, repository: InMemoryRepository) -> None:
        super().event(event, run, repository)
        match event.data:
            case events.WatchBegan():
                self._notice, self._told, self._holds = None, set(), False
            case events.TowerOpened():
                self._parked_in_a_row = 0
            case events.WatchRead("notice", findings):
                require(not self._notice, "a second notice was sent while one waited")
                require(findings, "a notice was sent for a calm reading")
                require(self._told.isdisjoint(findings), "a finding was said twice in a night")
                require(self._parked_in_a_row < 2, "a notice was sent after two parked in a row")
                self._notice, self._crashes = findings, 0
            case events.WatchRead("calm"):
                require(not self._notice, "a reading behind a notice was counted calm")
            case events.NoticeTold():
                require(self._ended_well, "a notice was told, though no turn ended well with it")
                self._told.update(self._notice or ())
                self._notice, self._parked_in_a_row = None, 0
            case events.NoticeParked() | events.NoticeDropped():
                self._parked_in_a_row += isinstance(event.data, events.NoticeParked)
                self._notice = None

    def idle(self, run: RunState, repository: InMemoryRepository) -> None:
        require(self.on or self._holds or not self._notice, "a notice outlived the night")


class MorningListIsComplete(Observer):
    def __init__(self) -> None:
        self._carried: set[str] = set()
        self._told: set[str] = set()
        self._last: Sequence[str] = ()
        self._waits: set[str] = set()
        self._readings = Counter[str]()

    def event(self, event: Event, run: RunState, repository: InMemoryRepository) -> None:
        match event.data:
            case events.AutoOn():
                self._waits = set()
            case events.WatchBegan():
                self._carried, self._told, self._readings = set(), set(), Counter()
            case events.WatchRead(result, findings):
                self._readings[result] += 1
                self._last = findings or self._last
                self._carried.update(findings)
            case events.NoticeTold():
                self._told.update(self._last)
            case events.WaitShelved(id) | events.WaitRefused(id) | events.WaitCancelled(id):
                self._waits.add(id)

    def morning(self, listed: Morning) -> None:
        watch, at = listed.watch, listed.watch.findings
        places = Counter(it.key for it in (*at.open, *at.parked, *at.in_flight, *at.untold))
        require(max(places.values(), default=1) == 1, "a finding stands in two places")
        require(self._carried - self._told <= places.keys(), "an untold finding is not listed")
        still_there = {it.key for it in at.open if not it.gone}
        require(len(at.open) == len(still_there & self._told), "a finding is wrongly listed open")
        not_told = {it.key for it in (*at.parked, *at.untold)}
        require(not_told.isdisjoint(self._told), "a finding that was told is listed as not")
        counted = self._readings.total(), self._readings["calm"]
        require((watch.readings, watch.calm) == counted, "the readings are miscounted")
        waits = Counter(wait.id for wait in (*listed.shelved, *listed.refused, *listed.decided))
        require(all(waits[id] == 1 for id in self._waits), "a wait of the night is not listed once")
        reopened = all(wait.state != "shelved" for wait in listed.shelved)
        require(reopened, "a wait is still shelved in the morning")


class NothingBlocksInAutoMode(AutoModeTracker):
    def __init__(self) -> None:
        super().__init__()
        self._user_may_switch = False

    def command_sent(self, action: ScheduledAction) -> None:
        self._user_may_switch = action.do in ("auto on", "auto confirm")

    def event(self, event: Event, run: RunState, repository: InMemoryRepository) -> None:
        super().event(event, run, repository)
        if isinstance(event.data, events.AutoOn):
            require(self._user_may_switch, "auto mode came on without the user's confirmation")
        elif isinstance(event.data, events.WaitOpened):
            require(not self.on or event.at == self.switched_at, "a wait was opened at night")

    def idle(self, run: RunState, repository: InMemoryRepository) -> None:
        blocked = any(wait.blocking for wait in run.team.waits.values())
        require(not (self.on and blocked), "a turn is blocked on the user, who is away")


class TowersStayWithinLimits(AutoModeTracker):
    """`OnlyTheUserResumes` checks that no tower resumes a paused run."""

    def __init__(self) -> None:
        super().__init__()
        self._written: set[str] = set()
        self._answered: set[str] = set()

    def command_sent(self, action: ScheduledAction) -> None:
        if action.do in ("remember", "answer"):
            (self._written if action.do == "remember" else self._answered).add(action.text.strip())

    def event(self, event: Event, run: RunState, repository: InMemoryRepository) -> None:
        super().event(event, run, repository)
        if isinstance(answer := event.data, events.WaitAnswered) and answer.by == "tower":
            user_only = answer.kind in ("gate", "proposal", "secret_drop")
            require(not user_only, f"a tower answered a {answer.kind}")
            require(self.on_or_just_switched, "a tower decided by day")
            basis = answer.basis or ""
            entries = self._written if basis.startswith("instruction") else self._answered
            cites = any(f": {text}" in basis for text in entries)
            require(cites, "a tower decided without an entry of the user's")
