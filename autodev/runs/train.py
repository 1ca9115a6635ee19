"""The actor that lands cars on the run's branch, one after another, and brings the branch home."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import assert_never

import anyio
from attrs import frozen

from actors import Ref
from autodev.logs import log
from autodev.runs import messages as m
from autodev.runs.attempt import explain
from autodev.runs.repository import Conflict, Repository, Tooling
from autodev.runs.services import Services
from autodev.runs.state import RunState
from autodev.store.durable import Durable
from autodev.store.step import Step

FAULT_PAUSE_S = 2


@frozen(kw_only=True)
class TrainState:
    tip: str
    published: bool = False
    publish_failed: bool = False
    cars: tuple[m.Land, ...] = ()
    check_owed: bool = False
    suspended: bool = False
    ack_owed: bool = False


@frozen
class _Published:
    trouble: str | None


@frozen
class _Abandoned:
    pass


_Result = m.Landed | m.Returned | m.TipChecked | m.TrainFault | _Published | _Abandoned
_Message = m.Land | m.CheckTip | m.Suspend | m.CarryOn | _Result


async def try_car(
    repository: Repository, land: m.Land, tip: str, tooling: Tooling
) -> m.Landed | m.Returned:
    """A branch that passes its check takes only cars with which it still does."""
    merged = await repository.merge(land.car, tip)
    if isinstance(merged, Conflict):
        return m.Returned(land, conflicts=merged.files)
    check = await repository.check(merged, tooling)
    if check and not check.passed:
        before = await repository.check(tip, tooling)
        if before and before.passed:
            return m.Returned(land, check=check)
    return m.Landed(land, merged, check)


class Train(Durable[TrainState, _Message]):
    def __init__(self, services: Services, run_ref: Ref[m.BriefMe], run: RunState) -> None:
        super().__init__(services.journal, run.train, TrainState(tip=run.base), run.id)
        self._repository = services.repository(run)
        self._run_ref = run_ref
        self._run_address = run.id
        self._branch = run.branch
        self._job: anyio.CancelScope | None = None

    async def decide(self, step: Step[TrainState], message: _Message) -> None:
        if isinstance(message, _Result):
            self._job = None
        train, report = step.state, partial(step.send, self._run_address)
        match message:
            case m.Land():
                step.update(cars=(*train.cars, message))
            case m.CheckTip():
                step.update(check_owed=True)
            case m.Suspend():
                # Publish again in any case: the user may have deleted the branch.
                step.update(suspended=True, ack_owed=True, published=False)
                if self._job:
                    self._job.cancel()
            case m.CarryOn():
                step.update(suspended=False)
            case m.Landed(tip=tip):
                step.update(cars=train.cars[1:], tip=tip, published=False)
                report(message)
            case m.Returned():
                step.update(cars=train.cars[1:])
                report(message)
            case m.TipChecked():
                step.update(check_owed=False)
                report(message)
            case m.TrainFault():
                report(message)
            case _Published(trouble):
                step.update(published=True, publish_failed=bool(trouble), ack_owed=False)
                if trouble or train.publish_failed:
                    report(m.PublishTrouble(trouble))
                if train.ack_owed:
                    report(m.TrainStopped())
            case _Abandoned():
                self.follow_state()
            case _:
                assert_never(message)

    def follow_state(self) -> None:
        train = self.state
        if self._job:
            return
        if not train.published:
            self._job = anyio.CancelScope()  # never entered: git is not stopped in mid-update
            self.start_job(self._publish)
        elif not train.suspended and (train.cars or train.check_owed):
            self._job = anyio.CancelScope()
            work = self._try_next_car if train.cars else self._check_tip
            self.start_job(partial(self._until_suspended, self._job, work))

    async def _publish(self) -> _Published:
        try:
            await self._repository.publish(self.state.tip, self._branch)
        except Exception as error:
            return _Published(explain(error))
        return _Published(None)

    async def _try_next_car(self, tooling: Tooling) -> _Result:
        return await try_car(self._repository, self.state.cars[0], self.state.tip, tooling)

    async def _check_tip(self, tooling: Tooling) -> _Result:
        return m.TipChecked(await self._repository.check(self.state.tip, tooling))

    async def _until_suspended(
        self, scope: anyio.CancelScope, work: Callable[[Tooling], Awaitable[_Result]]
    ) -> _Result:
        with scope:
            briefing = await self._run_ref.ask(m.BriefMe())
            try:
                return await work(briefing.tooling)
            except Exception as error:
                log.info("the train failed", run=self._run_address, exc_info=error)
                await anyio.sleep(FAULT_PAUSE_S)
                return m.TrainFault(explain(error))
        return _Abandoned()
