"""The waits as the user sees and answers them."""

from contextlib import suppress
from pathlib import Path

from attrs import evolve

from actors import AskError, Ref
from autodev.desk.desk import UserAnswer, waits_of
from autodev.desk.waits import Wait
from autodev.errors import AutoDevError, BadInput
from autodev.host import commands
from autodev.host.history import History
from autodev.host.host import FindRun
from autodev.runs.board.state import MAX_POST_CHARS
from autodev.runs.messages import GetRunContext
from autodev.runs.services import Services


async def open_waits(services: Services, project: Path | None) -> list[Wait]:
    waits = await waits_of(services.journal)
    return [wait for wait in waits.unanswered if project is None or wait.project == str(project)]


async def with_diff(services: Services, history: History, wait: Wait) -> Wait:
    """A car's gate shows the car. One that a participant raised shows the branch so far."""
    if wait.kind != "gate":
        return wait
    run = await history.run(wait.run)
    span = (f"{wait.commit}^", wait.commit) if wait.commit else (run.landing.base, run.landing.tip)
    try:
        changes = await services.repository(run).changes(*span)
        return evolve(wait, diff=changes.diff, files=changes.files)
    except AutoDevError as error:  # one run's lost folder must not hide the other waits
        return evolve(wait, diff=f"The diff cannot be shown: {error}")


async def answer(services: Services, host: Ref[FindRun], given: commands.Answer) -> Wait:
    if len(given.text) > MAX_POST_CHARS:
        raise BadInput(f"An answer holds at most {MAX_POST_CHARS:,} characters.")
    id = given.id
    if id is None:
        project = await services.repositories.root(Path(given.project or "."))
        id = await _only_decision(services, project)
    wait = await (await services.desk()).ask(UserAnswer(id, given.verb, given.text))
    # A completed run may have no actor, and what the caller reads next should show the answer.
    with suppress(AutoDevError, AskError):
        await (await host.ask(FindRun(wait.run))).ask(GetRunContext())
    return wait


async def _only_decision(services: Services, project: Path) -> str:
    pending = [wait.id for wait in await open_waits(services, project) if wait.form == "approval"]
    if not pending:
        raise AutoDevError("This project has no gate or proposal pending.")
    if len(pending) > 1:
        raise BadInput(f"Several are pending; name one of {', '.join(pending)}.")
    return pending[0]
