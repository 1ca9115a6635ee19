"""The user's mailbox: the actor that numbers and keeps every wait, and takes its first answer.

By day, a turn that blocks on a wait is a `Hear` on this mailbox's shelf, delivered when the wait
has been answered or has become a card. Auto mode is the other policy, and the morning is the
policy changing back.
"""

from collections.abc import Awaitable, Callable
from typing import assert_never

from attrs import evolve, field, frozen

from actors import Question, Reject, Shelve, Verdict
from autodev.codec import stored
from autodev.desk import ledger
from autodev.desk.answers import Verb, read_answer, read_decision
from autodev.desk.ledger import DeskStep, Waits
from autodev.desk.waits import Request, TurnedAway, Wait
from autodev.errors import AutoDevError
from autodev.events import Event
from autodev.store.durable import DELIVER, Durable
from autodev.store.journal import Journal
from autodev.store.port import Letter

DESK = "desk"
_AWAY = Reject("the user is away")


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
class Decide(Question[Wait]):
    """A tower's answer. The basis is the user's own words, as its memory has them."""

    id: str
    text: str
    basis: str


@frozen
class CatchUp(Question[None]):
    """Answered once all that was sent before it has taken effect."""


@stored("GateCar")
@frozen
class GateCar:
    request: Request


@stored("Withdraw")
@frozen
class Withdraw:
    run: str
    only_cars: bool = False
    cars: tuple[str, ...] = ()
    """If there are any, only the gates of these."""


@frozen
class _Show:
    """A card on its way to the user."""

    id: str


@frozen
class _Rejected(Question[Wait]):
    message: Raise | Hear


_FromRuns = Raise | Hear | TimeOut | Abandoned | GateCar | Withdraw
DeskMessage = _FromRuns | Answer | Decide | CatchUp | Event | _Show | _Rejected


async def waits_of(journal: Journal) -> Waits:
    return await journal.state(DESK, Waits) or Waits()


def policy(waits: Waits, message: DeskMessage) -> Verdict:
    match message:
        case Hear(id) if (wait := waits.by_id.get(id)) and wait.holds_a_turn:
            return _AWAY if waits.away else Shelve()
        case Raise(blocking=True) if waits.away:
            return _AWAY
        case _Show() if waits.away:
            return Shelve()
    return DELIVER


class Desk(Durable[Waits, DeskMessage]):
    def __init__(self, journal: Journal, drop: Callable[[Wait, str], Awaitable[None]]) -> None:
        super().__init__(journal, DESK, Waits())
        self._drop_secret = drop

    async def started(self) -> None:
        await super().started()
        for wait in self.state.unanswered:
            if wait.blocking:  # the turn died with the host
                await self.receive(Abandoned(wait.id))

    def judge(self, message: DeskMessage) -> Verdict:
        return policy(self.state, message)

    async def turned_away(
        self, message: DeskMessage | Letter[DeskMessage], verdict: Reject | Shelve
    ) -> None:
        """A rejected wait is kept whole, and its turn gets it back to read what became of it."""
        if verdict is _AWAY and isinstance(message, Raise | Hear):
            reply = self.reply_later()
            try:
                reply.send(await self.receive(_Rejected(message)))
            except AutoDevError as refusal:
                reply.fail(refusal)

    def follow_state(self) -> None:
        waits = self.state.by_id.values()
        self.mailbox.refill(_Show(wait.id) for wait in waits if wait.state == "shelved")

    async def decide(self, step: DeskStep, message: DeskMessage) -> object:
        waits = step.state
        match message:
            case Raise(request, blocking=True):
                return ledger.enter(step, request, blocking=True)
            case Raise(request) | GateCar(request):
                return ledger.enter(step, request, fate=_fate_of_a_card(waits))
            case Hear(id):
                return waits.find(id)
            case _Rejected(Raise(request)):
                return ledger.enter(step, request, fate="refused")
            case _Rejected(Hear(id)):
                return ledger.turn_away(step, waits.find(id), "cancelled")
            case TimeOut(id) | Abandoned(id):
                return _let_go(step, waits.find(id), timed_out=isinstance(message, TimeOut))
            case Answer():
                return await self._answer(step, waits.find(message.id), message)
            case Decide(id, text, basis):
                wait = waits.find(id)
                answer = read_decision(wait, text, away=waits.away)
                self.mailbox.unshelve(lambda shelved: shelved == _Show(wait.id))
                decided = evolve(wait, by_night=wait.by_night or "refused")
                return ledger.settle(step, decided, "answered", answer, by="tower", basis=basis)
            case Withdraw(run, only_cars, cars):
                for wait in waits.unanswered:
                    meant = wait.commit in cars if cars else wait.commit or not only_cars
                    if wait.run == run and meant:
                        ledger.withdraw(step, wait, tell_run=only_cars)
            case Event():
                _change_policy(step, away=message.event == "auto.on")
            case _Show(id):
                if id in waits.by_id and waits.by_id[id].state == "shelved":
                    ledger.reopen(step, waits.by_id[id])
            case CatchUp() | _Rejected():
                pass
            case _:
                assert_never(message)
        return None

    async def _answer(self, step: DeskStep, wait: Wait, given: Answer) -> Wait:
        state, answer = read_answer(wait, given.verb, given.text)
        if given.verb == "secret":
            await self._drop_secret(wait, given.text.strip())
        return ledger.settle(step, wait, state, answer, by="user")


def _fate_of_a_card(waits: Waits) -> TurnedAway | None:
    return "shelved" if isinstance(policy(waits, _Show("")), Shelve) else None


def _let_go(step: DeskStep, wait: Wait, *, timed_out: bool) -> Wait:
    if not wait.holds_a_turn:
        return wait
    if fate := _fate_of_a_card(step.state):
        return ledger.turn_away(step, wait, fate)
    if timed_out and wait.kind == "confirm":
        return ledger.settle(step, wait, "answered", "no", by="timeout", unattended=True)
    return ledger.lapse(step, wait)


def _change_policy(step: DeskStep, *, away: bool) -> None:
    """The mailbox does the rest, as it offers its shelf again: each `Hear`, or each `_Show`."""
    if not away:
        step.update(away=False)
        return
    ledger.begin_night(step)
    for wait in step.state.unanswered:
        if wait.state == "open" and not wait.blocking:
            ledger.turn_away(step, wait, "shelved")
