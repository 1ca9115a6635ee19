"""Auto mode's on and off switch.

Only this actor's state says whether the mode is on; other actors follow its events. A "night" is
one period in which it is on, whatever the time of day.
"""

from datetime import datetime, timedelta
from typing import Literal, assert_never

from attrs import frozen

from actors import Question
from autodev import events
from autodev.alarm import Alarm
from autodev.codec import stored
from autodev.errors import AutoDevError
from autodev.night.bedtime import read_words
from autodev.store.durable import DurableActor
from autodev.store.journal import Journal
from autodev.store.step import Step

AUTO = "auto"
DRAFT_LIFETIME = timedelta(minutes=10)


@frozen(kw_only=True)
class Auto:
    """Auto mode, as people and scripts see it."""

    mode: Literal["off", "drafted", "on"]
    since: datetime | None = None
    """When it was switched on, if it is."""
    lapses_at: datetime | None = None
    """When the draft expires, unless the user confirms it."""


@stored("Switch")
@frozen(kw_only=True)
class AutoModeState:
    since: datetime | None = None
    until: datetime | None = None
    """`since` and `until` bound the latest night. `until` is None while it lasts."""
    lapses_at: datetime | None = None
    last_message: int = 0
    """The id of the last chat message that changed the mode, so that none does so twice."""

    def as_of(self, now: datetime) -> Auto:
        if self.since and not self.until:
            return Auto(mode="on", since=self.since)
        if self.lapses_at and now < self.lapses_at:
            return Auto(mode="drafted", lapses_at=self.lapses_at)
        return Auto(mode="off")


@frozen
class SetMode(Question[Auto]):
    """A direct command from the user."""

    to: Literal["drafted", "confirmed", "on", "off"]


@frozen(kw_only=True)
class SetModeFromMessage(Question[Auto]):
    """The main tower's request to switch, with the user's message that it is answering."""

    on: bool
    message: int
    at: datetime
    text: str


@frozen
class _DraftExpired: ...


AutoMessage = SetMode | SetModeFromMessage | _DraftExpired


async def auto_mode_of(journal: Journal) -> AutoModeState:
    return await journal.state(AUTO, AutoModeState) or AutoModeState()


def refusal(why: str, *, on: bool) -> AutoDevError:
    word = "on" if on else "off"
    return AutoDevError(
        f"Auto mode was not switched {word}, because {why}. `autodev auto {word}` does it."
    )


class AutoMode(DurableActor[AutoModeState, AutoMessage]):
    def __init__(self, journal: Journal) -> None:
        super().__init__(journal, AUTO, AutoModeState())
        self._alarm = Alarm(self, _DraftExpired())

    async def decide(self, step: Step[AutoModeState], message: AutoMessage) -> Auto:
        mode = step.state.as_of(step.now).mode
        match message:
            case SetMode("confirmed") if mode == "off":
                raise AutoDevError(
                    "Nothing is drafted, or the draft has lapsed; `autodev auto on` switches it on."
                )
            case SetMode(to):
                _set_mode(step, "on" if to == "confirmed" else to)
            case SetModeFromMessage():
                _set_from_message(step, message)
            case _DraftExpired():
                _drop_draft(step)
            case _:
                assert_never(message)
        return step.state.as_of(step.now)

    def reconcile(self) -> None:
        self._alarm.set(self.state.lapses_at)


def _set_from_message(step: Step[AutoModeState], request: SetModeFromMessage) -> None:
    """The model is not trusted to have understood the user, so the words are checked here."""
    state, meaning = step.state, read_words(request.text)
    if meaning.switches != ("on" if request.on else "off"):
        raise refusal(meaning.why_not or "the message says the opposite", on=request.on)
    changed_since = any(at and at > request.at for at in (state.since, state.until))
    if request.message > state.last_message and not changed_since:
        step.update(last_message=request.message)
        _set_mode(step, "drafted" if request.on else "off")
    elif request.on == (state.as_of(step.now).mode == "off"):
        raise refusal("that message is older than the mode's last change", on=request.on)


def _set_mode(step: Step[AutoModeState], to: Literal["drafted", "on", "off"]) -> None:
    match step.state.as_of(step.now).mode, to:
        case "on", "off":
            step.update(until=step.now)
            step.emit(events.AutoOff())
        case "on", _:
            pass
        case _, "on":
            step.update(since=step.now, until=None, lapses_at=None)
            step.emit(events.AutoOn())
        case _, "drafted":
            step.update(lapses_at=step.now + DRAFT_LIFETIME)
            step.emit(events.AutoDrafted(step.now + DRAFT_LIFETIME))
        case _:
            _drop_draft(step)


def _drop_draft(step: Step[AutoModeState]) -> None:
    if step.state.lapses_at:
        step.update(lapses_at=None)
        step.emit(events.AutoLapsed())
