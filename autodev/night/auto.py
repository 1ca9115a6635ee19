"""The switch. This actor's row alone says whether it is night; the others hear it as events."""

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
DRAFT_LASTS = timedelta(minutes=10)


@frozen(kw_only=True)
class Auto:
    """Auto mode, as people and scripts see it."""

    mode: Literal["off", "drafted", "on"]
    since: datetime | None = None
    """When it was switched on, if it is."""
    lapses_at: datetime | None = None
    """A draft's end."""


@stored("Switch")
@frozen(kw_only=True)
class AutoModeState:
    since: datetime | None = None
    until: datetime | None = None
    """The latest night's beginning and, once it is over, its end."""
    lapses_at: datetime | None = None
    last_message: int = 0
    """The last of the user's messages that moved the switch."""

    def seen(self, now: datetime) -> Auto:
        if self.since and not self.until:
            return Auto(mode="on", since=self.since)
        if self.lapses_at and now < self.lapses_at:
            return Auto(mode="drafted", lapses_at=self.lapses_at)
        return Auto(mode="off")


@frozen
class SetMode(Question[Auto]):
    """A command of the user's."""

    to: Literal["drafted", "confirmed", "on", "off"]


@frozen(kw_only=True)
class SetModeFromMessage(Question[Auto]):
    """The main tower's request, with the message of the user's that began its turn."""

    on: bool
    message: int
    at: datetime
    text: str


@frozen
class _Lapse: ...


AutoMessage = SetMode | SetModeFromMessage | _Lapse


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
        self._alarm = Alarm(self, _Lapse())

    async def decide(self, step: Step[AutoModeState], message: AutoMessage) -> Auto:
        mode = step.state.seen(step.now).mode
        match message:
            case SetMode("confirmed") if mode == "off":
                raise AutoDevError(
                    "Nothing is drafted, or the draft has lapsed; `autodev auto on` switches it on."
                )
            case SetMode(to):
                _set_mode(step, "on" if to == "confirmed" else to)
            case SetModeFromMessage():
                _set_from_message(step, message)
            case _Lapse():
                _drop_draft(step)
            case _:
                assert_never(message)
        return step.state.seen(step.now)

    def reconcile(self) -> None:
        self._alarm.set(self.state.lapses_at)


def _set_from_message(step: Step[AutoModeState], heard: SetModeFromMessage) -> None:
    """A model's reading of the words counts for nothing: the host reads them itself."""
    switch, meaning = step.state, read_words(heard.text)
    if meaning.switches != ("on" if heard.on else "off"):
        raise refusal(meaning.why_not or "the message says the opposite", on=heard.on)
    overtaken = any(moment and moment > heard.at for moment in (switch.since, switch.until))
    if heard.message > switch.last_message and not overtaken:
        step.update(last_message=heard.message)
        _set_mode(step, "drafted" if heard.on else "off")
    elif heard.on == (switch.seen(step.now).mode == "off"):
        raise refusal("that message is older than the mode's last change", on=heard.on)


def _set_mode(step: Step[AutoModeState], to: Literal["drafted", "on", "off"]) -> None:
    match step.state.seen(step.now).mode, to:
        case "on", "off":
            step.update(until=step.now)
            step.emit(events.AutoOff())
        case "on", _:
            pass
        case _, "on":
            step.update(since=step.now, until=None, lapses_at=None)
            step.emit(events.AutoOn())
        case _, "drafted":
            step.update(lapses_at=step.now + DRAFT_LASTS)
            step.emit(events.AutoDrafted(step.now + DRAFT_LASTS))
        case _:
            _drop_draft(step)


def _drop_draft(step: Step[AutoModeState]) -> None:
    if step.state.lapses_at:
        step.update(lapses_at=None)
        step.emit(events.AutoLapsed())
