"""How much CPU a simulated night takes."""

import statistics
import time

from autodev.sim import simulate
from tests.benchmarks.figures import Figure

ROUNDS = 21
NIGHT = {
    "hours": 10,
    "team": [{"name": "dev", "provider": "claude", "failover": [{"provider": "codex"}]}],
    "engines": {
        "claude": [
            {"do": "work", "minutes": 10, "usd": 1, "times": 20},
            {"do": "limit", "resetMin": 120},
            {"do": "work", "minutes": 10, "usd": 1},
        ],
        "codex": [{"do": "work", "minutes": 10, "usd": 0.5}],
    },
}


def cpu_s():
    began = time.process_time()
    simulate(NIGHT)
    return time.process_time() - began


def measure():
    night = simulate(NIGHT)
    median = statistics.median(cpu_s() for _ in range(ROUNDS))
    what = f"{night.minutes / 60:.0f} hours, {night.status.iterations} turns and a failover"
    yield Figure(what, median, "s", detail=f"{night.minutes * 60 / median:,.0f} times real time")
