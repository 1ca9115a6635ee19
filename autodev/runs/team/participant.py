"""The actor that takes one member's turns. The auditor is one too.

Called to a turn, it offers the turn down its chain, takes it on the first engine that accepts,
and reports to the run however it ends. A turn that was cut short is the run's to call again,
so the caps are consulted before every try.
"""

from collections.abc import Mapping
from functools import partial
from typing import assert_never

import anyio
from attrs import Factory, evolve, frozen

from actors import Ref, Shelve, Verdict
from autodev import events
from autodev.codec import stored
from autodev.config.team import AUDITOR
from autodev.engines.account import EngineBack
from autodev.engines.chain import RetryState
from autodev.engines.provider import (
    Conversation,
    role_of,
)
from autodev.runs import messages as m
from autodev.runs.failover import Failover, OpenTurn, learn_from, name_of, reset_of, text_of
from autodev.runs.progress import ProgressChanged, Remark
from autodev.runs.services import Services
from autodev.runs.state import RunState
from autodev.runs.team.attempt import AttemptOver, TurnAttempt, save_unfinished_work
from autodev.store.durable import DELIVER, DurableActor
from autodev.store.step import Step
from autodev.text import head

MAX_SUMMARY_CHARS = 4_000


@stored("ParticipantState")
@frozen(kw_only=True, slots=False)
class ParticipantState:
    suspended: bool = False
    turns: int = 0
    turn: OpenTurn | None = None
    standing: RetryState = RetryState()
    conversations: Mapping[str, Conversation] = Factory(dict)


_Step = Step[ParticipantState]
_Message = (
    m.TakeTurn | m.Suspend | m.Unsuspend | EngineBack | AttemptOver | ProgressChanged | Remark
)


class Participant(DurableActor[ParticipantState, _Message]):
    def __init__(
        self,
        services: Services,
        run_ref: Ref[m.GetRunContext | m.UseBoard],
        run: RunState,
        name: str,
    ) -> None:
        super().__init__(services.journal, run.address(name), ParticipantState(), run.id)
        self._services = services
        self._run_ref = run_ref
        self._run_address = run.id
        self._name = name
        self._failover = Failover(services.engine, run.address(name))
        self._attempt: TurnAttempt | None = None
        self._working = False

    async def started(self) -> None:
        await super().started()
        if self.state.turn:  # the host died under it
            self.start_job(self._salvage)

    async def stopped(self) -> None:
        await super().stopped()
        # The interrupted agent's last words may have been its cost. A full disk gets one try.
        with anyio.move_on_after(0):
            await self.receive(ProgressChanged())

    def mailbox_policy(self, message: _Message) -> Verdict:
        return Shelve() if self.state.suspended and isinstance(message, m.TakeTurn) else DELIVER

    async def decide(self, step: _Step, message: _Message) -> None:
        match message:
            case m.TakeTurn():
                await self._offer_turn(step, await self._run_ref.ask(m.GetRunContext()))
            case ProgressChanged():
                self._note_progress(step)
            case Remark(event, text):
                step.emit(event(participant=self._name, text=text))
            case AttemptOver():
                self._note_progress(step)
                self._end_turn(step, message)
            case EngineBack():
                step.send(self._run_address, m.DelayOver(self._name))
            case m.Suspend(interrupt):
                step.update(suspended=True)
                if interrupt and self._attempt:
                    self._attempt.progress.scope.cancel()
            case m.Unsuspend():
                step.update(suspended=False, standing=RetryState())
            case _:
                assert_never(message)

    def reconcile(self) -> None:
        """The agent starts only once the store knows of its turn."""
        if not self.state.turn:
            self._attempt, self._working = None, False
        elif self._attempt and not self._working:
            self._working = True
            self.start_job(partial(self._attempt.take, self.state.turns))

    async def _salvage(self) -> AttemptOver:
        context = await self._run_ref.ask(m.GetRunContext())
        return await save_unfinished_work(self._services, context.run, self._name, None)

    async def _offer_turn(self, step: _Step, context: m.RunContext) -> None:
        run, name = context.run, self._name
        if run.halt and run.halt.interrupts:
            step.send(run.id, m.TurnSkipped(name))
            return
        metered = self._services.metered(context.tooling.env)
        match await self._failover.offer(step, run.chain(name), metered, run.board.last_post):
            case OpenTurn() as turn:
                self._begin_turn(step, context, turn)
            case delay:
                step.send(run.id, m.NoEngine(name, delay))

    def _begin_turn(self, step: _Step, context: m.RunContext, turn: OpenTurn) -> None:
        name, engine = self._name, turn.engine
        step.update(turn=turn, turns=step.state.turns + 1)
        role = role_of(name)
        step.emit(
            events.TurnStarted(role=role, participant=name, turn=step.state.turns, **engine.fields)
        )
        conversation = None if name == AUDITOR else step.state.conversations.get(engine.key)
        self._attempt = TurnAttempt(
            self._services, self._run_ref, self.ref.tell, context, name, engine, conversation
        )

    def _note_progress(self, step: _Step) -> None:
        """A conversation's totals and the cost that they account for are stored together."""
        turn, progress = step.state.turn, self._attempt and self._attempt.progress
        if not turn or not progress:
            return
        progress.has_news = False
        key, conversations = turn.engine.key, dict(step.state.conversations)
        if (progress.cost, progress.conversation) != (turn.cost, conversations.pop(key, None)):
            if progress.conversation:
                conversations[key] = progress.conversation
            step.update(turn=evolve(turn, cost=progress.cost), conversations=conversations)

    def _end_turn(self, step: _Step, over: AttemptOver) -> None:
        turn, attempt, outcome = step.state.turn, self._attempt, over.outcome
        assert turn
        if outcome and not over.our_fault:
            learn_from(step, turn, outcome)
        report = m.TurnEnded(
            name=self._name,
            number=step.state.turns,
            engine=turn.engine,
            outcome=name_of(outcome),
            text=head(
                self._services.blanks[self._run_address].text(text_of(outcome)), MAX_SUMMARY_CHARS
            ),
            cost=evolve(turn.cost, metered=turn.metered or turn.cost.metered),
            duration_s=round((step.now - turn.began_at).total_seconds(), 3),
            reached_agent=not attempt or attempt.progress.reached_agent,
            seen=turn.seen,
            captured=over.captured,
            car=over.car,
            withheld=over.withheld,
            verdict=attempt.tools.verdict if attempt else None,
            resets_at=reset_of(outcome),
            our_fault=over.our_fault,
            gave_up=step.state.standing.exhausted,
        )
        step.send(self._run_address, report)
        step.update(turn=None)
