"""The actor that keeps a run's board and counts, calls its participants and says when to pause."""

import asyncio
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import assert_never

from attrs import evolve, frozen

from actors import Handle, Ref, Shelve, Verdict
from autodev.browser.browser import Browser, BrowserMessage, Close
from autodev.browser.paths import BrowserPaths
from autodev.desk.ledger import WaitChanged
from autodev.errors import AutoDevError
from autodev.runs import messages as m
from autodev.runs.audit import rules as audit
from autodev.runs.board import tools
from autodev.runs.caps import rules as caps
from autodev.runs.landing import checkpoints, stack
from autodev.runs.landing.train import Train
from autodev.runs.lifecycle import control, schedule
from autodev.runs.services import Services
from autodev.runs.state import PUBLISH_PROBLEM, Monitor, RunState, RunStep, update_member
from autodev.runs.team import turn_ends, waits, wakeups
from autodev.runs.team.participant import Participant
from autodev.store.durable import DELIVER, DurableActor
from autodev.store.port import DurableMessage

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


_FromUser = m.Resume | m.Say | m.Pause | m.Stop | m.RestoreCheckpoint
_Change = _FromUser | m.UseBoard | m.FromParticipant | m.FromTrain | WaitChanged | m.TowerPost
_Own = _Restarted | _Deadline | _Heartbeat | m.MonitorEnded
RunMessage = _Change | _Own | m.GetRunContext


class Run(DurableActor[RunState, RunMessage]):
    def __init__(self, services: Services, first: RunState) -> None:
        super().__init__(services.journal, first.id, first, first.id)
        self._services = services
        self._spawned: set[str] = set()
        self._browser: Ref[BrowserMessage] | None = None
        self._alarm: tuple[datetime, Handle] | None = None
        self._heartbeat: Handle | None = None
        self._monitors: dict[Monitor, Handle] | None = None
        self._counted_to_s = _awake_s()

    async def started(self) -> None:
        await super().started()
        self.spawn(partial(Train, self._services, self.ref, self.state), "train")
        await self.receive(_Restarted())
        self._monitors = {}

    def mailbox_policy(self, message: RunMessage) -> Verdict:
        # An interruption takes seconds. A resume waits it out, and so never meets its acks.
        run = self.state
        stopping = run.halt and not run.at_rest and (run.halt.interrupts or run.motion == "braking")
        return Shelve() if stopping and isinstance(message, m.Resume | m.Say) else DELIVER

    async def receive(self, message: RunMessage | DurableMessage[RunMessage]) -> object:
        """A context only reads, so it is no step."""
        return (
            self._context()
            if isinstance(message, m.GetRunContext)
            else await super().receive(message)
        )

    async def decide(self, step: RunStep, message: RunMessage) -> object:
        assert not isinstance(message, m.GetRunContext)
        awake_s = _awake_s() - self._counted_to_s if self.state.clock_runs else 0
        step.update(runtime_s=self.state.runtime_s + awake_s, as_of=step.now)
        answer = self._apply(step, message)
        if step.state.stack:
            stack.land_approved(step)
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
                return tools.use(step, name, call)
            case m.RestoreCheckpoint():
                return checkpoints.restore(step, message)
            case WaitChanged(wait):
                waits.wait_changed(step, wait)
            case m.TowerPost():
                waits.passed_on(step, message)
            case m.CarAtGate(land):
                waits.car_at_gate(step, land)
            case m.MonitorEnded():
                wakeups.monitor_ended(step, message)
            case m.TurnEnded():
                turn_ends.turn_ended(step, message)
            case m.NoEngine():
                turn_ends.no_engine(step, message)
            case m.TurnSkipped(name):
                update_member(step, name, doing="nothing")
            case m.DelayOver(name):
                update_member(step, name, delay=None)
            case m.CarLanded():
                turn_ends.landed(step, message)
            case m.CarReturned() | m.CarStacked():
                stack.tried(step, message)
            case m.TipChecked(check):
                audit.tip_checked(step, check)
            case m.TrainFailed(cause):
                step.emit("run.warning", text=cause)
                turn_ends.our_fault(step, cause)
            case m.PublishProblem(cause):
                turn_ends.note_trouble(step, PUBLISH_PROBLEM, cause)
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
        self, step: RunStep, renewal: m.NewConfig | None, *, reopening: bool = False
    ) -> str | None:
        terms = renewal.terms if renewal else step.state.terms
        refusal = control.resume(step, terms, reopening=reopening)
        if renewal and self.state.halt and not refusal:
            self._services.run_envs[self.state.id] = renewal.env
        return refusal

    def _context(self) -> m.RunContext:
        run = self.state
        browser = self._browser if run.terms.settings.computer_use_enabled else None
        return m.RunContext(run, run.terms.tooling(self._services.env(run)), browser)

    def reconcile(self) -> None:
        self._counted_to_s = _awake_s()
        self._follow_browser()
        for name in self.state.members:
            if name not in self._spawned:
                self._spawned.add(name)
                self.spawn(partial(Participant, self._services, self.ref, self.state, name), name)
        self._set_alarm(schedule.next_deadline(self.state, self.state.as_of))
        self._set_heartbeat()
        if self._monitors is not None:  # those of an earlier life are ended, not run again
            self._follow_monitors(self._monitors)

    def _follow_browser(self) -> None:
        run = self.state
        if run.terms.settings.computer_use_enabled and not self._browser:
            paths = BrowserPaths(self._services.profiles, Path(run.folder))
            self._browser = self.spawn(partial(Browser, paths, self._services.launcher), "browser")
        if run.at_rest and self._browser:
            self._browser.tell(Close(for_good=run.finished))

    def _follow_monitors(self, jobs: dict[Monitor, Handle]) -> None:
        for monitor in [monitor for monitor in jobs if monitor not in self.state.monitors]:
            jobs.pop(monitor).cancel()
        for monitor in self.state.monitors:
            if monitor not in jobs:
                jobs[monitor] = self.start_job(partial(self._watch, monitor))

    async def _watch(self, monitor: Monitor) -> m.MonitorEnded:
        run, repository = self.state, self._services.repository(self.state)
        tooling = evolve(self._context().tooling, timeout_s=run.terms.settings.max_wait_min * 60)
        try:
            ran = await repository.monitor(
                run.seat(monitor.owner), monitor.number, monitor.command, tooling
            )
        except (AutoDevError, OSError) as error:
            return m.MonitorEnded(monitor.number, f"could not be run: {error}")
        how = "succeeded" if ran.passed else "failed"
        return m.MonitorEnded(monitor.number, f"{how}, and its output ends:\n\n{ran.output}")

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
