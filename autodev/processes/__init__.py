"""Other people's programs, run so that nothing they start outlives them or the host.

Start at `launcher.py`, the port that callers use. `supervised.py` implements it by running each
program under `keeper.py`. Only server/hosting.py makes that launcher, and hands it down.
"""

from collections.abc import Sequence
from typing import Any

from autodev.processes.launcher import Exit, Program
from autodev.processes.supervised import KeeperLauncher
from autodev.redaction import Redactor

# For the callers that are not yet handed a launcher.
LAUNCHER = KeeperLauncher()
vacate = LAUNCHER.end_leftovers


async def run_supervised(argv: Sequence[str], blanks: Redactor | None = None, **rest: Any) -> Exit:
    return await LAUNCHER.run(Program(argv=argv, redactor=blanks or Redactor(), **rest))
