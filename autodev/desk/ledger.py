"""The Desk's record of waits, and each change that one can go through."""

from collections.abc import Mapping
from operator import attrgetter

from attrs import Factory, asdict, evolve, fields, frozen

from autodev import events
from autodev.codec import stored
from autodev.desk.waits import State, TurnedAway, Wait, WaitRequest, form_of, to_do, what_follows
from autodev.errors import BadInput, NotFound
from autodev.store.step import Step
from autodev.text import one_line

MAX_OPEN_PER_PARTICIPANT = 20
KEPT_SETTLED = 100

_TURNED_AWAY = {
    "shelved": events.WaitShelved,
    "refused": events.WaitRefused,
    "cancelled": events.WaitCancelled,
}


@stored("Waits")
@frozen(kw_only=True)
class DeskState:
    last: int = 0
    by_id: Mapping[str, Wait] = Factory(dict)
    away: bool = False

    @property
    def unanswered(self) -> list[Wait]:
        return [wait for wait in self.by_id.values() if wait.unanswered]

    def asked_by(self, request: WaitRequest) -> list[Wait]:
        asker = request.run, request.participant
        return [wait for wait in self.unanswered if (wait.run, wait.participant) == asker]

    def duplicate_of(self, request: WaitRequest) -> Wait | None:
        asked = attrgetter(*(field.name for field in fields(WaitRequest)))
        return next((it for it in self.asked_by(request) if asked(it) == asked(request)), None)

    def find(self, id: str) -> Wait:
        if wait := self.by_id.get(id.upper()):
            return wait
        number = id.upper().removeprefix("W")
        if id[:1] in "wW" and number.isdecimal() and 0 < int(number) <= self.last:
            raise NotFound(f"{id} was settled long ago; `autodev inbox` lists what is open.")
        raise NotFound(f"There is no wait {one_line(id, 20)}; `autodev inbox` lists what is open.")


@stored("WaitChanged")
@frozen
class WaitChanged:
    """Tells a run that one of its waits has changed."""

    wait: Wait


DeskStep = Step[DeskState]


def new_wait(step: DeskStep, request: WaitRequest, *, blocking: bool = False) -> Wait:
    """Give a request its number. The caller then shows it, or turns it away."""
    own = step.state.asked_by(request)
    if len(own) >= MAX_OPEN_PER_PARTICIPANT and not request.commit:
        raise BadInput(f"You have {len(own)} requests open already; wait for answers to those.")
    step.update(last=step.state.last + 1)
    id = f"W{step.state.last}"
    return Wait(
        **asdict(request, recurse=False),
        id=id,
        opened_at=step.now,
        blocking=blocking,
        form=form_of(request),
        todo=to_do(request, id),
        then=what_follows(request),
    )


def show(step: DeskStep, wait: Wait) -> Wait:
    opened = events.WaitOpened(
        *_event_fields(wait), wait.text, wait.options, wait.command, wait.url, wait.todo
    )
    step.emit(opened, wait.run)
    return _store(step, wait)


def turn_away(step: DeskStep, wait: Wait, how: TurnedAway) -> Wait:
    step.emit(_TURNED_AWAY[how](*_event_fields(wait), wait.text), wait.run)
    return _store(step, evolve(wait, state=how, by_night=how, blocking=False))


def reopen(step: DeskStep, wait: Wait) -> Wait:
    if wait.state != "open":
        step.emit(events.WaitReopened(*_event_fields(wait)), wait.run)
    return _store(step, evolve(wait, state="open"))


def make_card(step: DeskStep, wait: Wait) -> Wait:
    step.emit(events.WaitLapsed(*_event_fields(wait)), wait.run)
    return _store(step, evolve(wait, blocking=False))


def settle(step: DeskStep, wait: Wait, state: State, answer: str | None, *, by: str) -> Wait:
    step.emit(events.WaitAnswered(*_event_fields(wait), state, answer, by, wait.basis), wait.run)
    return _store(step, evolve(wait, state=state, answer=answer))


def withdraw(step: DeskStep, wait: Wait, *, tell_run: bool) -> None:
    step.emit(events.WaitWithdrawn(*_event_fields(wait)), wait.run)
    _store(step, evolve(wait, state="withdrawn"), tell_run=tell_run)


def begin_night(step: DeskStep) -> None:
    """Clear the previous night's marks, so that the morning list shows only this night's."""
    waits = {id: evolve(wait, by_night=None) for id, wait in step.state.by_id.items()}
    step.update(by_id=waits, away=True)


def _store(step: DeskStep, wait: Wait, *, tell_run: bool = True) -> Wait:
    waits = {**step.state.by_id, wait.id: wait}
    settled = [id for id, it in waits.items() if not (it.unanswered or it.by_night or it is wait)]
    for id in settled[:-KEPT_SETTLED]:
        del waits[id]
    step.update(by_id=waits)
    if tell_run:
        step.send(wait.run, WaitChanged(wait))
    return wait


def _event_fields(wait: Wait) -> tuple[str, str, str]:
    return wait.id, wait.kind, wait.participant
