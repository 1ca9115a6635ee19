"""Runs the system's own tools, such as `pmset`, from the PATH of a given environment."""

import shutil
import subprocess
from collections.abc import Mapping

import anyio

from autodev.errors import AutoDevError
from autodev.logs import DEBUG, log
from autodev.text import one_line

TIMEOUT_S = 5.0


class ProgramRunner:
    def __init__(self, env: Mapping[str, str]) -> None:
        self._env = env

    async def run(self, name: str, *arguments: str) -> str:
        """What it printed. Raises `AutoDevError` unless it succeeds in time."""
        try:
            with anyio.fail_after(TIMEOUT_S):
                done = await anyio.run_process(
                    [self._find(name), *arguments],
                    stdin=subprocess.DEVNULL,
                    env=self._env,
                    check=False,
                )
        except TimeoutError:
            raise AutoDevError(f"{name} did not answer in {TIMEOUT_S:g} seconds") from None
        except OSError as error:
            raise AutoDevError(f"{name} could not start: {error.strerror}") from None
        if done.returncode:
            said = one_line((done.stderr or done.stdout).decode(errors="replace"))
            raise AutoDevError(f"{name} failed: {said or f'exit code {done.returncode}'}")
        return done.stdout.decode(errors="replace")

    async def try_run(self, name: str, *arguments: str) -> str:
        """What it printed, or nothing if it is missing or fails."""
        try:
            return await self.run(name, *arguments)
        except AutoDevError as error:
            log(DEBUG, "program.failed", reason=str(error))
            return ""

    async def hold(self, name: str, *arguments: str) -> None:
        """Run a sleep inhibitor until cancelled. Returns early if it is missing or fails.

        An inhibitor lasts as long as the command that it is given. That is `cat` on a pipe which
        only this process holds, so both end when this process does, even if it is killed.
        """
        try:
            with anyio.CancelScope(shield=True):
                inhibitor = await anyio.open_process(
                    [self._find(name), *arguments, self._find("cat")],
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    env=self._env,
                    start_new_session=True,  # so it gets no Ctrl-C, and cannot prompt
                )
        except (AutoDevError, OSError) as error:
            log(DEBUG, "inhibitor.unavailable", program=name, reason=str(error))
            return
        try:
            log(DEBUG, "inhibitor.ended", program=name, code=await inhibitor.wait())
        finally:
            # This closes the pipe and waits, or kills it at the deadline. An inhibitor that was
            # still running could block the sleep that follows.
            with anyio.move_on_after(TIMEOUT_S, shield=True):
                await inhibitor.aclose()

    def _find(self, name: str) -> str:
        if found := shutil.which(name, path=self._env.get("PATH", "")):
            return found
        raise AutoDevError(f"{name} is not installed")
