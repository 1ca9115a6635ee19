"""Running the user's own programs with their credentials, where nobody can answer a prompt."""

import re
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

import anyio
from attrs import field, frozen

from autodev.errors import AutoDevError
from autodev.text import one_line

_TIMEOUT_MIN = 15
_NO_PROMPTS = {
    "GCM_INTERACTIVE": "never",
    "GH_NO_UPDATE_NOTIFIER": "1",
    "GH_PROMPT_DISABLED": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "GLAB_CHECK_UPDATE": "false",
    "NO_COLOR": "1",
    "SSH_ASKPASS_REQUIRE": "never",
}
_DROPPED = ("CLICOLOR_FORCE", "DEBUG", "GH_DEBUG", "GH_FORCE_TTY", "SSH_ASKPASS")
_LOGIN_IN_URL = re.compile(r"\b(https?://)[^/\s]+@|(://[^/\s:@]*:)[^/\s]+@", re.IGNORECASE)


class ProgramFailed(AutoDevError):
    """Its text is what the program said, for the caller to explain."""


@frozen
class Shell:
    cwd: Path
    env: Mapping[str, str] = field(repr=False)

    def find(self, program: str) -> str | None:
        return shutil.which(program, path=self.env.get("PATH"))

    async def run(self, program: str, *args: str, stdin: str = "") -> str:
        env = {name: value for name, value in self.env.items() if name not in _DROPPED}
        try:
            with anyio.fail_after(_TIMEOUT_MIN * 60):
                done = await anyio.run_process(
                    [self.find(program) or program, *args],
                    input=stdin.encode() or None,
                    stdin=None if stdin else subprocess.DEVNULL,
                    cwd=self.cwd,
                    env=env | _NO_PROMPTS,
                    check=False,
                    start_new_session=True,  # no terminal to prompt on
                )
        except TimeoutError:
            raise ProgramFailed(f"{program} hung for {_TIMEOUT_MIN} minutes") from None
        except OSError as error:
            raise ProgramFailed(f"{program} could not be run: {error}") from None
        if done.returncode:
            said = (done.stderr + b"\n" + done.stdout).decode(errors="replace")
            raise ProgramFailed(
                one_line(without_passwords(said), 600) or f"exit status {done.returncode}"
            )
        return done.stdout.decode(errors="replace")


def without_passwords(text: str) -> str:
    """Over HTTP the user's name is hidden too, since it is often a token."""
    return _LOGIN_IN_URL.sub(lambda found: f"{found[1] or found[2]}***@", text)
