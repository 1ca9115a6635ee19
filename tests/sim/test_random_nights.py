import inspect
import subprocess
import textwrap
from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner

from actors import timers
from autodev.cli import main
from autodev.desk import answers, desk
from autodev.machine import notifier
from autodev.night.notices import NoticeTracker
from autodev.runs import failover
from autodev.runs.audit import rules as audit
from autodev.runs.caps import rules as caps
from autodev.runs.landing import batches
from autodev.runs.lifecycle import control
from autodev.runs.run import Run
from autodev.runs.team import turn_ends
from autodev.runs.team.participant import Participant
from autodev.sim import Violation, random_night, simulate
from autodev.store.journal import Journal
from tests.user import AUTODEV


@pytest.mark.parametrize("first", range(0, 200, 50))
def test_random_nights_keep_every_invariant_and_complete_once_healed(first):
    states = {random_night(seed).status.state for seed in range(first, first + 50)}
    assert "completed" in states and states <= {"completed", "stopped"}


def test_a_seed_gives_the_same_bytes_in_separate_processes(env):
    def output(hash_seed, *args):
        command = [*AUTODEV, "sim", "--json", *args]
        return subprocess.check_output(command, env=env | {"PYTHONHASHSEED": hash_seed})

    one, many = ("--nights", "1", "--seed", "14"), ("--nights", "8", "--seed", "1000")
    assert output("1", *one) == output("2", *one)
    assert output("1", *many) == output("2", *many)


# What goes wrong: where, the code as it is, the code as it might be, and who must notice.
BUGS = {
    "a limit is not shared with the engine's actor": (
        failover.learn_from,
        "isinstance(outcome, Limited) and ",
        "isinstance(outcome, Limited) and outcome.model_only and ",
        "NoTurnOnALimitedEngine",
    ),
    "only turns that end well are paid for": (
        turn_ends.turn_ended,
        "_pay(step, turn.cost)",
        "turn.outcome == 'ok' and _pay(step, turn.cost)",
        "EveryDollarOnce",
    ),
    "a conversation's totals are not brought up to date": (
        Participant._note_progress,
        "conversations[key] = progress.conversation",
        "conversations[key] = step.state.conversations.get(key, progress.conversation)",
        "EveryDollarOnce",
    ),
    "the iteration cap is off by one": (
        caps.cap_reached,
        "iterations >= settings",
        "iterations > settings",
        "CapsHold",
    ),
    "the train lands a car that fails the check": (
        batches._try_batch,
        "before and before.passed",
        "before and not before.passed",
        "NoWorkLost",
    ),
    "a restart lifts a pause": (
        control.restarted,
        "    run = step.state\n",
        "    run = step.state\n    run.finished or resume(step, run.terms) if run.at_rest else 0\n",
        "OnlyTheUserResumes",
    ),
    "letters are not delivered again after a restart": (
        Journal.attach,
        "if letter.to == address",
        "if letter.to == address and not self._states",
        "NothingDueWaits|NoWaitLost|AnnouncedOnce",
    ),
    "a gated car needs no approval": (
        batches.try_cars,
        "if gated and not first.approved:",
        "if (gated := gated and len(cars) > 1) and not first.approved:",
        "NoWaitLost|OnlyApprovedWorkLands",
    ),
    "a notification is tried again even though it went": (
        notifier.send,
        "            return None",
        "            failure = None",
        "AnnouncedOnce",
    ),
    "a participant starts its job after every commit": (
        Participant.reconcile,
        "self._working = True",
        "self._working = self._attempt.progress.reached_agent",
        "OneTurnPerWorktree|crashed",
    ),
    "a notice counts as told though its turn crashed": (
        NoticeTracker.turn_over,
        'if how == "well":',
        'if how in ("well", "crashed"):',
        "NoticesLiveRightly",
    ),
    "a reading does not wait behind a notice": (
        NoticeTracker.read,
        "if self.notice or self.given_up:",
        "if self.given_up or (self.notice and self.notice.held):",
        "NoticesLiveRightly",
    ),
    "a finding that has gone is left out though nobody was told": (
        NoticeTracker.places,
        "elif key in self.told:",
        "elif key in self.told or finding.gone:",
        "MorningIsWhole",
    ),
    "bedtime leaves a blocking wait blocking": (
        desk.policy,
        "return _AWAY if waits.away else Shelve()",
        "return Shelve()",
        "NothingWaitsOnTheSleeper",
    ),
    "a tower may answer a gate": (
        answers.read_decision,
        "    if wait.only_for_the_user:",
        "    if away and wait.unanswered:\n        return text\n    if wait.only_for_the_user:",
        "TowersKeepTheirBounds",
    ),
    "an alarm is not set again when the deadline moves": (
        Run._set_alarm,
        "if self._alarm and self._alarm[0] != when:",
        "if False:",
        "NothingDueWaits",
    ),
}


def put_in(monkeypatch, function, right, wrong):
    source = textwrap.dedent(inspect.getsource(function))
    assert source.count(right) == 1, "the code has changed: write this bug again"
    made = {}
    exec(source.replace(right, wrong), dict(function.__globals__), made)
    monkeypatch.setattr(function, "__code__", made[function.__name__].__code__)


@pytest.mark.slow
@pytest.mark.parametrize("bug", BUGS)
def test_the_checkers_catch(bug, monkeypatch):
    *change, checker = BUGS[bug]
    put_in(monkeypatch, *change)
    with pytest.raises(Violation, match=checker):
        for seed in range(300):
            random_night(seed)


def test_a_written_scenario_is_checked_too(monkeypatch):
    put_in(monkeypatch, timers.Alarms._check, "min(left_s, WALL_CLOCK_POLL_S)", "left_s")
    asleep_at_the_reset = {
        "engines": {"claude": [{"do": "limit", "resetMin": 50}, "done"]},
        "user": [{"atMin": 10, "do": "sleep", "minutes": 90}],
    }
    with pytest.raises(Violation, match="NothingDueWaits"):
        simulate(asleep_at_the_reset, check=True)


def test_completing_over_an_unread_message_is_caught(monkeypatch):
    put_in(monkeypatch, audit.conclude, " and not user_is_unheard(step.state)", "")
    said_during_the_audit = {
        "engines": {"claude": ["done"]},
        "auditor": [{"do": "met", "minutes": 10}],
        "user": [{"atMin": 5, "do": "say"}],
    }
    with pytest.raises(Violation, match="NoCommandLost"):
        simulate(said_during_the_audit, check=True)


def test_a_failure_prints_a_seed_that_replays_it(monkeypatch):
    put_in(monkeypatch, *BUGS["only turns that end well are paid for"][:3])
    monkeypatch.setattr("autodev.cli.sim.ProcessPoolExecutor", lambda **_: ThreadPoolExecutor(1))
    found = CliRunner().invoke(main, "sim --nights 5")
    failure, advice = found.output.split("\n")[:2]
    replayed = CliRunner().invoke(main, advice.partition("autodev ")[2])
    assert (found.exit_code, replayed.exit_code) == (1, 1)
    assert failure.partition(": ")[2] in replayed.stderr
