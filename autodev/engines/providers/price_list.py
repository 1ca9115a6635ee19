"""List prices, for a CLI that reports only tokens."""

import json
import subprocess
import sys
from pathlib import Path

import anyio

from autodev.config.team import EngineSpec
from autodev.engines.providers.usage import Rates

_LOOK_UP = (sys.executable, "-P", str(Path(__file__).with_name("price_lookup.py")))
_DEADLINE_S = 30


class PriceList:
    """Asks a short-lived process, once per model: the data takes a second and tens of megabytes."""

    def __init__(self) -> None:
        self._known: dict[str, Rates | None] = {}
        self._asking = anyio.Lock()

    async def rates_for(self, engine: EngineSpec, model: str | None) -> Rates | None:
        """An engine's own price comes before the list's."""
        if engine.price:
            return Rates.of(engine.price)
        if not model:
            return None
        async with self._asking:
            if model not in self._known:
                with anyio.move_on_after(_DEADLINE_S):
                    await self._look_up(model)
            return self._known.get(model)

    async def _look_up(self, model: str) -> None:
        answer = await anyio.run_process(
            _LOOK_UP, input=json.dumps(model).encode(), stderr=subprocess.DEVNULL, check=False
        )
        if answer.returncode == 0:
            rates = json.loads(answer.stdout)
            self._known[model] = Rates(*rates) if rates else None
