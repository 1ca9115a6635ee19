"""What a run asks of the Desk about its cars."""

from autodev.desk.desk import DESK, OpenGate, WithdrawWaits
from autodev.desk.waits import Wait, WaitRequest
from autodev.runs.state import RunStep


def open_gate(step: RunStep, author: str, car: str, summary: str) -> None:
    request = WaitRequest(
        run=step.state.id,
        project=step.state.project,
        participant=author,
        kind="gate",
        text=f"Land this work? {summary}".strip(),
        commit=car,
    )
    step.send(DESK, OpenGate(request))


def withdraw(step: RunStep, *cars: str) -> None:
    if cars:
        step.send(DESK, WithdrawWaits(step.state.id, only_cars=True, cars=cars))


def reason(wait: Wait) -> str:
    """The end of a sentence that says that the user refused."""
    return f", because: {wait.answer}" if wait.answer else "."
