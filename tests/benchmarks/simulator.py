"""How much CPU a simulated night takes: `make bench`."""

import statistics
import time

from autodev.sim import simulate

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


if __name__ == "__main__":
    night = simulate(NIGHT)
    times = [cpu_s() for _ in range(ROUNDS)]
    median = statistics.median(times)
    print(f"A night of {night.minutes / 60:.0f} hours and {night.status.iterations} turns:")
    print(f"  {median:.3f} s of CPU (median of {ROUNDS}; {min(times):.3f} to {max(times):.3f})")
    print(f"  {night.minutes * 60 / median:,.0f} times as fast as the night itself")
