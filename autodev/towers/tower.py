"""A project's tower. It takes a turn only for the errands that the main tower sends at night."""

import zlib
from datetime import datetime
from pathlib import PurePath
from typing import Any, assert_never

from attrs import evolve, frozen

from actors import Question
from autodev.desk.desk import DESK, Decide
from autodev.desk.ledger import Waits
from autodev.engines.provider import Failed, Finished, Outcome
from autodev.errors import AutoDevError, BadInput
from autodev.runs.messages import PassOn
from autodev.runs.state import RunState
from autodev.store.step import Step
from autodev.towers import prompts
from autodev.towers.attendant import Attendant, Brief, Duty, Station
from autodev.towers.calls import DecideCall, NudgeCall, TowerCall
from autodev.towers.errand import Errand
from autodev.towers.memory import recall
from autodev.towers.purse import PURSE, Funds

TRIES = 2


@frozen(kw_only=True, slots=False)
class TowerState(Duty):
    errands: tuple[Errand, ...] = ()
    in_hand: int = 0
    """How many of them, from the first, the turn has."""


@frozen
class _Nudge(Question[None]):
    run: str
    post: PassOn


STORED = (TowerState, Errand)


def tower_address(project: str) -> str:
    return f"tower/{project}"


class Tower(Attendant[TowerState, Errand | _Nudge]):
    role = "tower"

    def __init__(self, station: Station, project: str) -> None:
        name = f"{PurePath(project).name[:40]}-{zlib.crc32(ascii(project).encode()):08x}"
        super().__init__(station, tower_address(project), TowerState(), name)
        self._project = project

    async def attend(self, step: Step[TowerState], message: Errand | _Nudge) -> None:
        match message:
            case Errand():
                step.update(errands=(*step.state.errands, message))
            case _Nudge(run, post):
                step.send(run, post)
            case _:
                assert_never(message)

    async def has_work(self, step: Step[TowerState]) -> bool:
        """An errand lapses with its night, or when its wait has been answered meanwhile."""
        if step.state.errands:
            tonight, waits = (
                await self._tonight(),
                [it.id for it in (await self._waits()).unanswered],
            )
            live = (
                e for e in step.state.errands if e.night == tonight and e.wait in (None, *waits)
            )
            step.update(errands=tuple(live))
        return bool(step.state.errands)

    async def take_up(self, step: Step[TowerState]) -> Brief:
        errands, run = step.state.errands, await self._latest_run()
        step.update(in_hand=len(errands))
        status, memory = await self.station.lookout.status(run.id), await recall(self._journal)
        prompt = prompts.for_tower(status, errands, await self._waits(), memory.of(self._project))
        return Brief(prompt, self._use_tool)

    def put_down(self, step: Step[TowerState], outcome: Outcome | None, text: str) -> None:
        held, later = (
            step.state.errands[: step.state.in_hand],
            step.state.errands[step.state.in_hand :],
        )
        if isinstance(outcome, Finished):
            held = ()
        elif isinstance(outcome, Failed):
            held = tuple(evolve(e, crashes=e.crashes + 1) for e in held if e.crashes + 1 < TRIES)
        step.update(errands=(*held, *later), in_hand=0)

    async def _use_tool(self, call: TowerCall) -> dict[str, Any]:
        match call:
            case DecideCall(id, answer, citation):
                wait = (await self._waits()).find(id)
                if wait.project != self._project:
                    raise BadInput(f"wait: {wait.id} is another project's.")
                entry = (await recall(self._journal)).basis(citation, self._project)
                await (await self.station.services.desk()).ask(Decide(id, answer, entry.cited))
                return {"note": f"{wait.participant} gets it as a post, and the user is told."}
            case NudgeCall(name, text):
                run = await self._latest_run()
                if run.finished:
                    raise AutoDevError(f"Run {run.id} is over.")
                if name not in run.terms.names:
                    raise BadInput(f"participant: the team is {', '.join(run.terms.names)}.")
                await self.ref.ask(_Nudge(run.id, PassOn("nudge", text, name)))
                return {"note": "Posted. If the run is paused, it waits for the user to resume it."}

    async def _tonight(self) -> datetime | None:
        return (await self._journal.state(PURSE, Funds) or Funds()).tonight

    async def _waits(self) -> Waits:
        return await self._journal.state(DESK, Waits) or Waits()

    async def _latest_run(self) -> RunState:
        runs = await self.station.lookout.latest_runs()
        return next(run for run in runs if run.project == self._project)
