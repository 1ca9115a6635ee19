"""Going on without a message that was set aside.

The run's view of its participants, its train and its waits may then be wrong. What those actors
have committed is the truth, so it is read instead of guessing which message was lost.
"""

from autodev.desk.desk import waits_of
from autodev.runs.landing.rules import adopt_tip
from autodev.runs.landing.train import TrainState
from autodev.runs.lifecycle.control import complete_halt
from autodev.runs.lifecycle.rules import halt
from autodev.runs.lifecycle.state import ENDINGS, Halt
from autodev.runs.messages import FastForward
from autodev.runs.state import RunStep
from autodev.runs.team import rules as team
from autodev.runs.team.participant import ParticipantState
from autodev.runs.team.waits import wait_changed
from autodev.store.journal import Journal


async def pause_on_error(step: RunStep, journal: Journal, detail: str) -> None:
    run = step.state
    if run.finished or (run.halted and run.lifecycle.reason == "error"):
        return
    for name in run.team.doing("turn"):
        participant = await journal.state(run.address(name), ParticipantState)
        if not (participant and participant.turn):  # so no `TurnEnded` is going to come
            team.cancel_turn(step, name)
    # Only once: if `HaltTurns` is what fails, sending it again would never end.
    if run.lifecycle.reason not in (*ENDINGS, "error"):
        halt(step, Halt("error", detail, interrupts=True))
    if run.lifecycle.phase != "active":  # the train's answer may be what was lost
        complete_halt(step)


async def catch_up(step: RunStep, journal: Journal) -> None:
    """Call before a resume. A finished run needs it too: it is not told of withdrawn waits."""
    run = step.state
    # A message that could not be read names no run, so it may have been any run's.
    may_have_lost = run.lifecycle.reason == "error" or await journal.set_aside()
    if not (run.finished or (run.halted and may_have_lost)):
        return
    desk = await waits_of(journal)
    team.set_waits(step, {id: wait for id, wait in run.team.waits.items() if id in desk.by_id})
    for wait in desk.by_id.values():
        if wait.run == run.id and wait.unanswered != (wait.id in run.team.waits):
            wait_changed(step, wait)
    train = await journal.state(run.train, TrainState) or TrainState(tip=run.landing.tip)
    at_gates = [wait.car for wait in step.state.team.waits.values()]
    on_their_way = [*at_gates, *(land.car for land in train.cars)]
    lost = [
        name
        for name in run.team.doing("landing", "gated")
        if run.landing.of(name).car not in on_their_way
        and run.team.members[name].doing == step.state.team.members[name].doing
    ]
    for name in lost:
        team.start_over(step, name, has_work=True)
    if lost:  # one may have landed, and only the word of it was lost
        adopt_tip(step, train.tip)
    elif train.tip != run.landing.tip:
        step.send(run.train, FastForward(run.landing.tip))
