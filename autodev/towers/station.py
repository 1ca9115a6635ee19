"""What towers, and the watch, can see and reach."""

from pathlib import Path
from typing import Protocol

from attrs import frozen

from actors import Ref
from autodev.runs.services import Services
from autodev.runs.state import RunState
from autodev.runs.status import Status
from autodev.towers.memory import MemoryMessage
from autodev.towers.purse import PurseMessage


class Lookout(Protocol):
    """The runs, as they were last committed."""

    async def latest_runs(self) -> list[RunState]: ...

    async def runs(self) -> list[RunState]: ...

    async def status(self, run: str) -> Status: ...


@frozen(kw_only=True)
class Station:
    """What a tower is given to work with."""

    services: Services
    lookout: Lookout
    purse: Ref[PurseMessage]
    memory: Ref[MemoryMessage]
    folder: Path
