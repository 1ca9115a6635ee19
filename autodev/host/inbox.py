"""The waits as the user sees and answers them."""

from pathlib import Path

from attrs import evolve

from autodev.desk.desk import DESK, Waits
from autodev.desk.waits import Wait
from autodev.errors import AutoDevError, BadInput
from autodev.host.records import Records
from autodev.runs.services import Services


async def open_waits(services: Services, project: Path | None) -> list[Wait]:
    waits = await services.journal.state(DESK, Waits) or Waits()
    return [wait for wait in waits.open if project is None or wait.project == str(project)]


async def with_diff(services: Services, records: Records, wait: Wait) -> Wait:
    """A car's gate shows the car. One that a participant raised shows the branch so far."""
    if wait.kind != "gate":
        return wait
    run = await records.run(wait.run)
    span = (f"{wait.commit}^", wait.commit) if wait.commit else (run.base, run.tip)
    try:
        changes = await services.repository(run).changes(*span)
        return evolve(wait, diff=changes.diff, files=changes.files)
    except AutoDevError as error:  # one run's lost folder must not hide the other waits
        return evolve(wait, diff=f"The diff cannot be shown: {error}")


async def only_decision(services: Services, project: Path) -> str:
    pending = [wait.id for wait in await open_waits(services, project) if wait.form == "approval"]
    if not pending:
        raise AutoDevError("This project has no gate or proposal pending.")
    if len(pending) > 1:
        raise BadInput(f"Several are pending; name one of {', '.join(pending)}.")
    return pending[0]
