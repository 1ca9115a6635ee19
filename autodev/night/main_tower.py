"""The one agent that the user talks to, and that the watch wakes.

A turn begins with either a message of the user's or a notice, never both. So what counts as the
user's words is never in doubt.
"""

from collections.abc import Mapping
from typing import assert_never

import anyio
from attrs import frozen

from actors import Question, Ref, Shelve, Verdict
from autodev.desk.desk import CatchUp
from autodev.engines.chain import afresh
from autodev.engines.provider import Failed, Finished, Outcome
from autodev.errors import AutoDevError
from autodev.events import Event
from autodev.night import chat, prompts
from autodev.night.auto import Heard, switch_of
from autodev.night.chat import Exchange, MainStep, MainTowerState
from autodev.night.main_tools import MainTools, Refused, Relay
from autodev.night.vigil import Ending, Reading, Vigil
from autodev.store.durable import DELIVER
from autodev.store.journal import Journal
from autodev.towers.attendant import Attendant, Brief, HeldUp
from autodev.towers.memory import recall
from autodev.towers.station import Station

MAIN_TOWER = "main-tower"
MAX_PENDING = 10
USER_WAITS_S = 60
"""The longest that a notice's turn may keep the user waiting."""

_ENDINGS: Mapping[type, Ending] = {Finished: "well", Failed: "crashed", type(None): "ended"}


@frozen
class Say(Question[Exchange]):
    text: str
    project: str | None


@frozen
class AwaitReply(Question[Exchange | None]):
    """Shelved until the message has its reply."""

    id: int


@frozen
class Open(Question[None]):
    pass


@frozen
class Close(Question[None]):
    pass


MainMessage = Say | AwaitReply | Open | Close | CatchUp | Reading | Event | Relay | Refused


async def main_tower_of(journal: Journal) -> MainTowerState:
    return await journal.state(MAIN_TOWER, MainTowerState) or MainTowerState()


class MainTower(Attendant[MainTowerState, MainMessage]):
    role = "main-tower"

    def __init__(self, station: Station, auto: Ref[Heard]) -> None:
        super().__init__(station, MAIN_TOWER, MainTowerState(), "main")
        self._auto = auto

    def judge(self, message: object) -> Verdict:
        awaited = isinstance(message, AwaitReply) and self.state.exchange(message.id)
        return Shelve() if awaited and awaited.pending else DELIVER

    async def attend(self, step: MainStep, message: MainMessage) -> object:
        tower = step.state
        match message:
            case Say(text, project):
                return _hear(step, text, project)
            case AwaitReply(id):
                return tower.exchange(id)
            case Open():
                _open(step)
            case Close():
                _close(step)
                if self.progress:
                    self.progress.scope.cancel()
            case Event(event="auto.on"):
                step.update(vigil=Vigil(night=message.at), relayed=(), hindrance=None)
                step.emit("watch.began")
                _open(step)
            case Event():
                _change_vigil(step, tower.vigil.at_dawn())
            case Reading():
                if message.night == tower.vigil.night:
                    vigil, result = tower.vigil.read(message)
                    step.update(vigil=vigil)
                    carried = list(vigil.notice.keys) if result == "notice" and vigil.notice else []
                    step.emit("watch.read", result=result, findings=carried)
            case Relay():
                _relay(step, message)
            case Refused(id, why):
                if exchange := tower.exchange(id):
                    chat.amend(step, id, refusals=tuple(dict.fromkeys([*exchange.refusals, why])))
            case CatchUp():
                pass
            case _:
                assert_never(message)
        return None

    async def has_work(self, step: MainStep) -> bool:
        tower = step.state
        if tower.pending or not (tower.open and tower.vigil.notice_waits):
            return bool(tower.pending)
        # The morning's letter may still be in the mailbox.
        return not (await switch_of(self._journal)).until

    async def take_up(self, step: MainStep) -> Brief:
        said = next(iter(step.state.pending), None)
        if said:
            step.update(answering=said.id)
        else:
            step.update(answering=None, vigil=step.state.vigil.taken())
        lookout = self.station.lookout
        prompt = prompts.for_main_tower(
            step.state,
            said,
            (await switch_of(self._journal)).seen(step.now),
            [await lookout.status(run.id) for run in await lookout.latest_runs()],
            await recall(self._journal),
            step.now,
        )
        return Brief(prompt, MainTools(self.station, self._auto, self.ref, said, self.now).use)

    def put_down(self, step: MainStep, outcome: Outcome | None, text: str) -> None:
        tower = step.state
        if tower.answering is None:
            _notice_over(step, _ENDINGS.get(type(outcome), "put back"), text)
        elif (said := tower.exchange(tower.answering)) and said.pending:
            if isinstance(outcome, Finished):
                chat.amend(step, said.id, reply=text)
                step.emit("tower.replied", id=said.id)
            elif outcome is None:
                chat.fail(step, [said], "The main tower was interrupted; say it again.")

    def about(self, state: MainTowerState) -> str:
        return "notice" if state.answering is None else "message"

    def hindered(self, step: MainStep, held_up: HeldUp) -> None:
        """The user is told at once. A notice waits."""
        chat.fail(step, step.state.pending, f"The main tower cannot answer. {held_up.why}")
        if step.state.vigil.notice_waits:
            step.update(hindrance=held_up)

    def follow_state(self) -> None:
        super().follow_state()
        if self.progress and self.state.answering is None and self.state.pending:
            scope = self.progress.scope
            scope.deadline = min(scope.deadline, anyio.current_time() + USER_WAITS_S)


def _hear(step: MainStep, text: str, project: str | None) -> Exchange:
    if len(step.state.pending) >= MAX_PENDING:
        raise AutoDevError(f"The main tower has yet to answer {MAX_PENDING} messages.")
    # At night a closed tower answers the user, and stays closed to the watch.
    if not (step.state.open or step.state.vigil.night):
        _open(step)
    step.update(held_up=None, standing=afresh(step.state.standing))
    exchange = chat.add(step, text=text, project=project)
    step.emit("tower.heard", id=exchange.id)
    return exchange


def _relay(step: MainStep, relay: Relay) -> None:
    tower, sent = step.state, relay.record
    said = tower.exchange(tower.answering) if tower.answering else None
    if said and any((it.project, it.text) == (sent.project, sent.text) for it in said.relayed):
        return  # by a turn that then failed
    step.send(relay.to, relay.letter)
    step.emit("tower.relayed", project=sent.project, text=sent.text, wait=sent.wait)
    if said:
        chat.amend(step, said.id, relayed=(*said.relayed, sent))
    else:
        step.update(relayed=(*tower.relayed, sent))


def _open(step: MainStep) -> None:
    tower = step.state
    step.update(
        open=True, vigil=tower.vigil.reopened(), held_up=None, standing=afresh(tower.standing)
    )
    if tower.vigil.night:
        step.update(closed_since=None)
    step.emit("tower.opened")


def _close(step: MainStep) -> None:
    tower = step.state
    if tower.open:
        step.update(open=False, closed_since=step.now if tower.vigil.night else tower.closed_since)
        step.emit("tower.closed")
        _change_vigil(step, tower.vigil.purged())
    chat.fail(step, tower.pending, "The main tower was closed.")


def _change_vigil(step: MainStep, vigil: Vigil) -> None:
    if step.state.vigil.notice and not vigil.notice:
        step.emit("notice.dropped")
    step.update(vigil=vigil)


def _notice_over(step: MainStep, how: Ending, text: str) -> None:
    vigil, fate = step.state.vigil.turn_over(how)
    step.update(vigil=vigil)
    if fate:
        step.emit(f"notice.{fate}")
    if fate == "told":
        step.update(hindrance=None)
        chat.add(step, text=None, reply=text)
    elif fate == "parked":
        why = f"Its turns crashed, the last on {step.state.last_failure}"
        step.update(hindrance=HeldUp("retry", why))
