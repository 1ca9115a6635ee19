"""The user's mailbox: the actor that numbers and keeps every wait, and takes its first answer.

A turn that blocks on a wait is a `Hear` on this mailbox's shelf. The policy delivers it when the
wait has been answered or has become a card.
"""

from collections.abc import Awaitable, Callable, Mapping
from typing import assert_never

from attrs import Factory, asdict, evolve, field, fields, frozen

from actors import Question, Shelve, Verdict
from autodev.desk.answers import Verb, read_answer
from autodev.desk.waits import Request, State, Wait, form_of, to_do, what_follows
from autodev.errors import BadInput
from autodev.store.durable import DELIVER, Durable
from autodev.store.journal import Journal
from autodev.store.step import Step
from autodev.text import one_line

DESK = "desk"
MAX_OPEN_PER_PARTICIPANT = 20
KEPT_SETTLED = 100


@frozen(kw_only=True)
class Waits:
    last: int = 0
    by_id: Mapping[str, Wait] = Factory(dict)

    @property
    def open(self) -> list[Wait]:
        return [wait for wait in self.by_id.values() if wait.state == "open"]


@frozen
class Raise(Question[Wait]):
    request: Request
    blocking: bool


@frozen
class Hear(Question[Wait]):
    id: str


@frozen
class TimeOut(Question[Wait]):
    id: str


@frozen
class Abandoned:
    """The turn that was waiting is gone."""

    id: str


@frozen
class Answer(Question[Wait]):
    id: str
    verb: Verb
    text: str = field(repr=False)


@frozen
class GateCar:
    request: Request


@frozen
class Withdraw:
    run: str
    only_cars: bool = False


@frozen
class WaitChanged:
    """To the wait's run."""

    wait: Wait


DeskMessage = Raise | Hear | TimeOut | Abandoned | Answer | GateCar | Withdraw
STORED = (Waits, GateCar, Withdraw, WaitChanged)


class Desk(Durable[Waits, DeskMessage]):
    def __init__(self, journal: Journal, drop: Callable[[Wait, str], Awaitable[None]]) -> None:
        super().__init__(journal, DESK, Waits())
        self._drop_secret = drop

    async def started(self) -> None:
        await super().started()
        for wait in self.state.open:
            if wait.blocking:  # the turn died with the host
                await self.receive(Abandoned(wait.id))

    def judge(self, message: DeskMessage) -> Verdict:
        wait = self.state.by_id.get(message.id) if isinstance(message, Hear) else None
        return Shelve() if wait and wait.state == "open" and wait.blocking else DELIVER

    async def decide(self, step: Step[Waits], message: DeskMessage) -> object:
        match message:
            case Raise(request, blocking):
                return _raise(step, request, blocking=blocking)
            case GateCar(request):
                return _raise(step, request, blocking=False)
            case Hear(id):
                return _find(step.state, id)
            case TimeOut(id) | Abandoned(id):
                wait = _find(step.state, id)
                return _give_up(step, wait, timed_out=isinstance(message, TimeOut))
            case Answer(id, verb, text):
                wait = _find(step.state, id)
                state, answer = read_answer(wait, verb, text)
                if verb == "secret":
                    await self._drop_secret(wait, text.strip())
                return _settle(step, wait, state, answer)
            case Withdraw(run, only_cars):
                for wait in step.state.open:
                    if wait.run == run and (wait.commit or not only_cars):
                        _settle(step, wait, "cancelled", None, tell_run=only_cars)
                return None
            case _:
                assert_never(message)


def _find(waits: Waits, id: str) -> Wait:
    if wait := waits.by_id.get(id.upper()):
        return wait
    number = id.upper().removeprefix("W")
    if id[:1] in "wW" and number.isdecimal() and 0 < int(number) <= waits.last:
        raise BadInput(f"{id} was settled long ago; `autodev inbox` lists what is open.")
    raise BadInput(f"There is no wait {one_line(id, 20)}; `autodev inbox` lists what is open.")


def _raise(step: Step[Waits], request: Request, *, blocking: bool) -> Wait:
    asker = request.run, request.participant
    own = [wait for wait in step.state.open if (wait.run, wait.participant) == asker]
    for wait in own:
        if all(getattr(wait, it.name) == getattr(request, it.name) for it in fields(Request)):
            return _keep(step, evolve(wait, blocking=True)) if blocking else wait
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
    _announce(
        step,
        "wait.opened",
        wait,
        text=wait.text,
        options=list(wait.options),
        command=wait.command,
        url=wait.url,
        todo=wait.todo,
    )
    return _keep(step, wait)


def _give_up(step: Step[Waits], wait: Wait, *, timed_out: bool) -> Wait:
    if wait.state != "open" or not wait.blocking:
        return wait
    if timed_out and wait.kind == "confirm":
        return _settle(step, wait, "answered", "no", by="timeout")
    _announce(step, "wait.lapsed", wait)
    return _keep(step, evolve(wait, blocking=False))


def _settle(
    step: Step[Waits],
    wait: Wait,
    state: State,
    answer: str | None,
    *,
    by: str = "user",
    tell_run: bool = True,
) -> Wait:
    settled = evolve(wait, state=state, answer=answer, unattended=by != "user")
    if state == "cancelled":
        _announce(step, "wait.cancelled", wait)
    else:
        _announce(step, "wait.answered", wait, state=state, answer=answer, by=by)
    return _keep(step, settled, tell_run=tell_run)


def _keep(step: Step[Waits], wait: Wait, *, tell_run: bool = True) -> Wait:
    waits = {**step.state.by_id, wait.id: wait}
    others = [id for id, other in waits.items() if other.state != "open" and other is not wait]
    for id in others[:-KEPT_SETTLED]:
        del waits[id]
    step.update(by_id=waits)
    if tell_run:
        step.send(wait.run, WaitChanged(wait))
    return wait


def _announce(step: Step[Waits], event: str, wait: Wait, **more: object) -> None:
    step.run = wait.run
    step.emit(event, id=wait.id, kind=wait.kind, participant=wait.participant, **more)
