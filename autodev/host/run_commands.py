"""Resume, say, pause and stop. Each waits until it has taken effect."""

from pathlib import Path

import anyio

from actors import Died
from autodev.errors import AutoDevError, ProjectBusy
from autodev.host import commands as c
from autodev.host.context import CommandContext, check_text
from autodev.host.run_config import read_run_config, with_lost_limits
from autodev.runs import messages as m
from autodev.runs.board.state import MAX_POST_CHARS
from autodev.runs.state import RunState

HALT_TIMEOUT_S = 30


async def steer(context: CommandContext, command: c.Resume | c.Say | c.Pause | c.Stop) -> None:
    run = await context.history.run(command.run)
    match command:
        case c.Resume(given=given):
            new_config = await _new_config(context, run, given, keep_limits=False)
            await (await context.run_actor(run)).ask(m.Resume(new_config))
        case c.Say(text=text, given=given):
            check_text("message", text, MAX_POST_CHARS)
            actor = await context.run_actor(run, to_reopen=True)
            try:
                new_config = await _new_config(context, run, given, keep_limits=True)
                await actor.ask(m.Say(text, new_config))
            except Died as error:
                if not run.finished:
                    raise
                raise ProjectBusy(
                    f"Run {run.id} was not reopened: another run was opened at the same moment."
                ) from error
        case _:
            await halt(context, run, m.Pause() if isinstance(command, c.Pause) else m.Stop())


async def halt(context: CommandContext, run: RunState, message: m.Pause | m.Stop) -> None:
    await (await context.run_actor(run)).ask(message)
    with anyio.move_on_after(HALT_TIMEOUT_S):
        await context.history.until_halted(run.id)


async def _new_config(
    context: CommandContext, run: RunState, given: c.RunOverrides, *, keep_limits: bool
) -> m.NewConfig | None:
    """A run that is under way keeps its config, so the files are not even read."""
    if not run.halt:
        return None
    if context.home and not Path(run.project).is_dir():
        raise AutoDevError(f"Run {run.id} cannot go on: its project, {run.project}, is gone.")
    env = given.env or (await (await context.run_actor(run)).ask(m.GetRunContext())).commands.env
    config, _ = await read_run_config(
        Path(run.project), context.home, context.services.providers, given, env, run.config
    )
    await context.services.repository(run).forget_failures()
    return m.NewConfig(with_lost_limits(config, run.config, keep=keep_limits), env)
