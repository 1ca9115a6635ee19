"""The Desk's record of waits, and each change that one can go through."""

from collections.abc import Mapping
from typing import Any

from attrs import Factory, asdict, evolve, fields, frozen

from autodev.codec import stored
from autodev.desk.waits import State, TurnedAway, Wait, WaitRequest, form_of, to_do, what_follows
from autodev.errors import BadInput
from autodev.store.step import Step
from autodev.text import one_line

MAX_OPEN_PER_PARTICIPANT = 20
KEPT_SETTLED = 100


@stored("Waits")
@frozen(kw_only=True)
class DeskState:
    last: int = 0
    by_id: Mapping[str, Wait] = Factory(dict)
    away: bool = False

    @property
    def unanswered(self) -> list[Wait]:
        return [wait for wait in self.by_id.values() if wait.unanswered]

    def find(self, id: str) -> Wait:
        if wait := self.by_id.get(id.upper()):
            return wait
        number = id.upper().removeprefix("W")
        if id[:1] in "wW" and number.isdecimal() and 0 < int(number) <= self.last:
            raise BadInput(f"{id} was settled long ago; `autodev inbox` lists what is open.")
        raise BadInput(f"There is no wait {one_line(id, 20)}; `autodev inbox` lists what is open.")


@stored("WaitChanged")
@frozen
class WaitChanged:
    """To the wait's run."""

    wait: Wait


DeskStep = Step[DeskState]


def enter(
    step: DeskStep, request: WaitRequest, *, blocking: bool = False, fate: TurnedAway | None = None
) -> Wait:
    """Number and keep a request, whether it was delivered or turned away."""
    asker = request.run, request.participant
    own = [wait for wait in step.state.unanswered if (wait.run, wait.participant) == asker]
    for wait in own:
        if all(getattr(wait, it.name) == getattr(request, it.name) for it in fields(WaitRequest)):
            return wait if fate or not blocking else reopen(step, evolve(wait, blocking=True))
    if len(own) >= MAX_OPEN_PER_PARTICIPANT and not request.commit:
        raise BadInput(f"You have {len(own)} requests open already; wait for answers to those.")
    step.update(last=step.state.last + 1)
    id = f"W{step.state.last}"
    wait = Wait(
        **asdict(request, recurse=False),
        id=id,
        opened_at=step.now,
        blocking=blocking,
        form=form_of(request),
        todo=to_do(request, id),
        then=what_follows(request),
    )
    if fate:
        return turn_away(step, wait, fate)
    particulars = {"options": list(wait.options), "command": wait.command, "url": wait.url}
    _announce(step, "wait.opened", wait, text=wait.text, **particulars, todo=wait.todo)
    return _keep(step, wait)


def turn_away(step: DeskStep, wait: Wait, fate: TurnedAway) -> Wait:
    _announce(step, f"wait.{fate}", wait, text=wait.text)
    return _keep(step, evolve(wait, state=fate, by_night=fate, blocking=False))


def reopen(step: DeskStep, wait: Wait) -> Wait:
    if wait.state != "open":
        _announce(step, "wait.reopened", wait)
    return _keep(step, evolve(wait, state="open"))


def lapse(step: DeskStep, wait: Wait) -> Wait:
    _announce(step, "wait.lapsed", wait)
    return _keep(step, evolve(wait, blocking=False))


def settle(
    step: DeskStep, wait: Wait, state: State, answer: str | None, *, by: str, **marks: Any
) -> Wait:
    settled = evolve(wait, state=state, answer=answer, **marks)
    _announce(step, "wait.answered", wait, state=state, answer=answer, by=by, basis=settled.basis)
    return _keep(step, settled)


def withdraw(step: DeskStep, wait: Wait, *, tell_run: bool) -> None:
    _announce(step, "wait.withdrawn", wait)
    _keep(step, evolve(wait, state="withdrawn"), tell_run=tell_run)


def begin_night(step: DeskStep) -> None:
    """Last night's list makes way for tonight's."""
    waits = {id: evolve(wait, by_night=None) for id, wait in step.state.by_id.items()}
    step.update(by_id=waits, away=True)


def _keep(step: DeskStep, wait: Wait, *, tell_run: bool = True) -> Wait:
    waits = {**step.state.by_id, wait.id: wait}
    past = [id for id, it in waits.items() if not (it.unanswered or it.by_night or it is wait)]
    for id in past[:-KEPT_SETTLED]:
        del waits[id]
    step.update(by_id=waits)
    if tell_run:
        step.send(wait.run, WaitChanged(wait))
    return wait


def _announce(step: DeskStep, event: str, wait: Wait, **more: object) -> None:
    step.run = wait.run
    step.emit(event, id=wait.id, kind=wait.kind, participant=wait.participant, **more)
