"""The limits at which a run pauses by itself."""

from datetime import datetime, timedelta

from autodev.runs.state import Halt, Hold, RunState
from autodev.text import count, one_line

ERROR_WAITS_S = (5, 30, 120, 600)
"""After each failure in a row on our own side, so that a brief one does not end the night."""
MAX_ERRORS = len(ERROR_WAITS_S) + 1
MAX_FRUITLESS = 10


def cap_reached(run: RunState, now: datetime) -> Halt | None:
    """A cap that the user set, and has to raise."""
    settings = run.terms.settings
    if over_budget(run):
        spent = f"The run has spent ${run.spend.usd:.2f} of its ${settings.max_spend_usd:.2f}"
        return Halt("spend", _raise(spent, "maxSpendUsd"))
    if run.counts.iterations >= settings.max_iterations:
        had = f"The run has had {count(run.counts.iterations, 'iteration')}"
        return Halt("iterations", _raise(had, "maxIterations"))
    return out_of_time(run, now)


def out_of_time(run: RunState, now: datetime) -> Halt | None:
    if runtime_left_s(run) <= 0:
        ran = f"The run has used its {run.terms.settings.max_runtime_min:g} minutes"
        return Halt("runtime", _raise(ran, "maxRuntimeMin"))
    if run.terms.until and now >= run.terms.until:
        return Halt("runtime", "The time that the run was given is up.")
    return None


def going_nowhere(run: RunState, now: datetime) -> Halt | None:
    """A count that resuming clears."""
    if run.counts.gaps > run.terms.settings.max_accept_checks:
        return Halt("audit", f"The audit has found gaps {count(run.counts.gaps, 'time')}.")
    if run.counts.fruitless >= MAX_FRUITLESS:
        return Halt("stuck", f"{MAX_FRUITLESS} iterations in a row made no verified work.")
    for name, member in run.members.items():
        # A recheck that a limit or the machine's sleep put off still takes place.
        hold = member.hold if member.doing == "nothing" else None
        if hold and hold_ends(run, hold) <= min(now, hold.recheck_at):
            waited = f"{name} has held for {run.terms.settings.max_wait_min:g} minutes"
            return Halt("hold", f"{waited}: {one_line(hold.text)}")
    return None


def error_wait_s(errors: int) -> int:
    return ERROR_WAITS_S[min(errors, len(ERROR_WAITS_S)) - 1]


def over_budget(run: RunState) -> bool:
    cap = run.terms.settings.max_spend_usd
    return cap is not None and run.spend.usd >= cap


def runtime_left_s(run: RunState) -> float:
    return (run.terms.settings.max_runtime_min or float("inf")) * 60 - run.runtime_s


def hold_ends(run: RunState, hold: Hold) -> datetime:
    return longest_wait_from(run, hold.since)


def longest_wait_from(run: RunState, moment: datetime) -> datetime:
    return moment + _minutes(run.terms.settings.max_wait_min)


def next_hold(run: RunState, earlier: Hold | None, text: str, now: datetime) -> Hold:
    since, gaps = (earlier.since, earlier.gaps) if earlier else (now, 0)
    gap_min = min(2**gaps, run.terms.settings.wait_recheck_max_min)
    return Hold(
        since,
        now + _minutes(gap_min),
        gaps + 1,
        text,
        early=bool(earlier and now < earlier.recheck_at),
    )


def _minutes(minutes: float) -> timedelta:
    return timedelta(minutes=min(minutes, 1e9))  # "for ever" must still be a date


def _raise(what: str, key: str) -> str:
    return f"{what}; raise {key} to go on."
