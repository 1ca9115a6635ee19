"""The actor that keeps a run's board and counts, calls its participants and says when to pause."""

import asyncio
from datetime import datetime
from functools import partial
from typing import assert_never

from attrs import frozen

from actors import Handle, Shelve, Verdict
from autodev.errors import AutoDevError
from autodev.runs import audit, board_tools, caps, control, schedule, turns
from autodev.runs import messages as m
from autodev.runs.participant import Participant
from autodev.runs.services import Services
from autodev.runs.state import RunState, RunStep, update_member
from autodev.runs.train import Train
from autodev.store.durable import DELIVER, Durable

HEARTBEAT_S = 300
"""The most run time that a dying host can fail to count."""


@frozen
class _Restarted:
    pass


@frozen
class _Deadline:
    pass


@frozen
class _Heartbeat:
    pass


_Change = m.Resume | m.Say | m.Pause | m.Stop | m.UseBoard | m.FromParticipant | m.FromTrain
_Own = _Restarted | _Deadline | _Heartbeat
RunMessage = _Change | _Own | m.BriefMe


class Run(Durable[RunState, RunMessage]):
    def __init__(self, services: Services, first: RunState) -> None:
        super().__init__(services.journal, first.id, first, first.id)
        self._services = services
        self._spawned: set[str] = set()
        self._alarm: tuple[datetime, Handle] | None = None
        self._heartbeat: Handle | None = None
        self._counted_to_s = _awake_s()

    async def started(self) -> None:
        await super().started()
        self.spawn(partial(Train, self._services, self.ref, self.state), "train")
        await self.receive(_Restarted())

    def judge(self, message: RunMessage) -> Verdict:
        # An interruption takes seconds. A resume waits it out, and so never meets its acks.
        run = self.state
        stopping = run.halt and not run.at_rest and (run.halt.interrupts or run.motion == "braking")
        return Shelve() if stopping and isinstance(message, m.Resume | m.Say) else DELIVER

    async def decide(self, step: RunStep, message: RunMessage) -> object:
        if isinstance(message, m.BriefMe):
            return self._briefing()
        awake_s = _awake_s() - self._counted_to_s if self.state.clock_runs else 0
        step.update(runtime_s=self.state.runtime_s + awake_s, as_of=step.now)
        answer = self._apply(step, message)
        schedule.advance(step)
        return answer

    def _apply(self, step: RunStep, message: _Change | _Own) -> object:
        match message:
            case m.Resume(renewal):
                if refusal := self._resume(step, renewal):
                    raise AutoDevError(refusal)
            case m.Say(text, renewal):
                control.say(step, text)
                self._resume(step, renewal, reopening=True)
            case m.Pause():
                control.pause(step)
            case m.Stop():
                control.stop(step)
            case m.UseBoard(name, call):
                if isinstance(call, m.PostCall):
                    return board_tools.use_post(step, name, call)
                return board_tools.use_tasks(step, name, call)
            case m.TurnEnded():
                turns.turn_ended(step, message)
            case m.NoEngine():
                turns.no_engine(step, message)
            case m.StoodDown(name):
                update_member(step, name, doing="nothing")
            case m.WaitOver(name):
                update_member(step, name, wait=None)
            case m.Landed():
                turns.landed(step, message)
            case m.Returned():
                turns.returned(step, message)
            case m.TipChecked(check):
                audit.tip_checked(step, check)
            case m.TrainFault(cause):
                step.emit("run.warning", text=cause)
                turns.our_fault(step, cause)
            case m.PublishTrouble(cause):
                turns.note_trouble(step, "branch", cause)
            case m.TrainStopped():
                control.come_to_rest(step)
            case _Restarted():
                control.restarted(step, self._services.metered(self._services.env(step.state)))
            case _Deadline():
                self._alarm = None
            case _Heartbeat():
                pass
            case _:
                assert_never(message)
        return None

    def _resume(
        self, step: RunStep, renewal: m.Renewal | None, *, reopening: bool = False
    ) -> str | None:
        terms = renewal.terms if renewal else step.state.terms
        refusal = control.resume(step, terms, reopening=reopening)
        if renewal and self.state.halt and not refusal:
            self._services.run_envs[self.state.id] = renewal.env
        return refusal

    def _briefing(self) -> m.Briefing:
        run = self.state
        return m.Briefing(run, run.terms.tooling(self._services.env(run)))

    def follow_state(self) -> None:
        self._counted_to_s = _awake_s()
        for name in self.state.members:
            if name not in self._spawned:
                self._spawned.add(name)
                self.spawn(partial(Participant, self._services, self.ref, self.state, name), name)
        self._set_alarm(schedule.next_deadline(self.state, self.state.as_of))
        self._set_heartbeat()

    def _set_alarm(self, when: datetime | None) -> None:
        if self._alarm and self._alarm[0] != when:
            self._alarm[1].cancel()
            self._alarm = None
        if when and not self._alarm:
            self._alarm = when, self.tell_at(when, _Deadline())

    def _set_heartbeat(self) -> None:
        if self._heartbeat:
            self._heartbeat.cancel()
        if self.state.clock_runs:
            left_s = caps.runtime_left_s(self.state)
            delay_s = min(left_s + 0.001, HEARTBEAT_S) if left_s > 0 else HEARTBEAT_S
            self._heartbeat = self.tell_after(delay_s, _Heartbeat())


def _awake_s() -> float:
    return asyncio.get_running_loop().time()
