"""Turns done in simulated nights with limits, against the most that the engines' windows allow.

A seed draws a ten-hour night: turns of 3 to 15 minutes, and for each account five-hour windows that
begin at any time and run out after one to five hours. The oracle knows all of them in advance, so
it never begins a turn that a limit would cut short. AutoDev cannot know, and such a turn counts
for nothing, although its work stays in the worktree. To tell that loss from any other, the detail
gives the share of the time with an open window in which AutoDev had a turn under way.
"""

import random

from autodev.sim import simulate
from tests.benchmarks.figures import Figure

NIGHTS = 10
NIGHT_MIN = 600
WINDOW_MIN = 300
TEAMS = {
    "One engine": [["claude"]],
    "A chain of three": [["claude", "codex", "gemini"]],
    "A team of three on two accounts": [["claude", "codex"], ["codex", "claude"], ["claude"]],
}


def draw_windows(rng):
    """When each opens, and when it runs out."""
    first = -rng.uniform(0, WINDOW_MIN)
    starts = [first + number * WINDOW_MIN for number in range(NIGHT_MIN // WINDOW_MIN + 1)]
    return [(start, start + rng.uniform(60, WINDOW_MIN)) for start in starts]


def most_turns(windows, turn_min):
    """For one participant. Turns are equally long, so always ending the next soonest is best."""
    now, turns = 0, 0
    while ends := [
        end
        for opens, runs_out in windows
        if (end := max(now, opens) + turn_min) <= min(runs_out, NIGHT_MIN)
    ]:
        now, turns = min(ends), turns + 1
    return turns


def open_minutes(windows):
    now, minutes = 0, 0
    for opens, runs_out in sorted(windows):
        until = max(now, min(runs_out, NIGHT_MIN))
        now, minutes = until, minutes + max(until - max(now, opens), 0)
    return minutes


def play(chains, windows, turn_min):
    work = {"do": "work", "minutes": turn_min, "times": 10}
    # A team works only while there are tasks. Planning takes no time, and is not counted.
    plan = {"do": "plan", "tasks": 10}
    steps = [plan, *[plan, work] * 60] if len(chains) > 1 else [work]
    return simulate(
        {
            "hours": NIGHT_MIN / 60,
            "config": {"maxIterations": 10_000},
            "team": [
                {"name": f"p{n}", "provider": first, "failover": [{"provider": p} for p in rest]}
                for n, (first, *rest) in enumerate(chains)
            ],
            "engines": dict.fromkeys(windows, steps),
            "outages": [
                {"engine": engine, "do": "limit", "atMin": start, "minutes": end - start}
                for engine, its_windows in windows.items()
                for opens, runs_out in its_windows
                if (start := max(runs_out, 0)) < (end := opens + WINDOW_MIN)
            ],
        }
    )


def measure():
    for what, chains in TEAMS.items():
        done = most = worked_min = open_min = 0
        for seed in range(NIGHTS):
            rng = random.Random(seed)
            turn_min = rng.uniform(3, 15)
            windows = {engine: draw_windows(rng) for engine in chains[0]}
            night = play(chains, windows, turn_min)
            done += len(night.named("turn.ended", outcome="ok", text="work"))
            worked_min += sum(turn.to_min - turn.from_min for turn in night.turns())
            for chain in chains:
                own = [window for engine in chain for window in windows[engine]]
                most += most_turns(own, turn_min)
                open_min += open_minutes(own)
        detail = f"{done} of {most} turns; at work for {worked_min / open_min:.2%} of the open time"
        yield Figure(what, 100 * done / most, "%", ("at least", 99), detail)
