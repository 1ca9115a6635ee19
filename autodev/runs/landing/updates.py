"""How the other modules of this folder change the state."""

from typing import Any

from autodev.runs.state import RunStep
from autodev.store.step import changed


def update_landing(step: RunStep, **changes: Any) -> None:
    step.update(landing=changed(step.state.landing, changes))


def update_work(step: RunStep, name: str, **changes: Any) -> None:
    landing = step.state.landing
    update_landing(step, work={**landing.work, name: changed(landing.of(name), changes)})
