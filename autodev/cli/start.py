"""Starting or resuming a run, and staying with it."""

from collections import deque
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from itertools import chain
from typing import BinaryIO

import click

from autodev.cli import doctor, overnight, preflight, report
from autodev.cli.arguments import TextCommand, next_time, read_text
from autodev.cli.asking import Asker
from autodev.cli.client import Client, Json, find_run, for_towers, given, send, this_project
from autodev.cli.follow import show_events
from autodev.cli.steer import local_config
from autodev.cli.terminal import can_ask, json_option, run_option, show, show_fact, show_json, warn
from autodev.errors import AutoDevError, BadInput


@click.command(cls=TextCommand)
@click.argument("goal", required=False)
@click.option("--file", type=click.File("rb"), help="Read the goal from a file, or - for stdin.")
@click.option("--detach", is_flag=True, help="Do not follow the run.")
@click.option("--until", metavar="TIME", help="Pause at this local time, such as 07:30.")
@click.option(
    "--overnight",
    "for_the_night",
    is_flag=True,
    help="Check everything, switch auto mode on, and detach.",
)
@click.option("--yes", is_flag=True, help="Ask nothing.")
@run_option
@json_option
def start(
    goal: str | None,
    file: BinaryIO | None,
    detach: bool,
    until: str | None,
    for_the_night: bool,
    yes: bool,
    run: str | None,
    as_json: bool,
) -> None:
    """Start a run, or with no goal resume one, and follow it.

    Ctrl-C pauses the run; closing the terminal does not.
    """
    if file and goal is not None:
        raise BadInput("Give the goal either as an argument or with --file, not both.")
    goal = read_text(file) if file else goal
    if goal is not None and not (goal := goal.strip()):
        raise BadInput('The goal is empty; say what you want, as in `autodev start "fix the bug"`.')
    terms = given(next_time(until, datetime.now(UTC)).isoformat() if until else None)
    if run is not None and goal is not None:
        raise BadInput(
            f'--run resumes a run; to add to its goal, use `autodev say --run {run} "..."`.'
        )
    resumed = _unfinished(goal) if run is None else find_run(run)
    if goal is None and not resumed:
        raise BadInput('There is no run to resume; give a goal, as in `autodev start "GOAL"`.')
    if for_the_night:
        _leave_for_the_night(goal, resumed, terms, yes=yes, as_json=as_json)
        return
    if resumed:
        status, after = _resume(resumed, terms, yes=yes), resumed["seq"]
    else:
        status, after = _begin(goal, terms, yes=yes, as_json=as_json), 0
    if not detach:
        status = _follow(status["run"], after, as_json=as_json, ask=not yes and can_ask())
    if as_json:
        show_json(status)
    else:
        show()
        report.show_outcome(status)
    raise SystemExit(0 if detach else report.exit_status(status))


def _unfinished(goal: str | None) -> Json | None:
    """This project's unfinished run, unless another goal was given."""
    project = this_project()
    for run in send("overview"):
        if run["project"] == project and run["state"] not in ("completed", "stopped"):
            return run if goal in (None, run["goal"]) else None
    return None


def _begin(goal: str | None, terms: Json, *, yes: bool, as_json: bool) -> Json:
    say = partial(show_fact, err=as_json)
    with preflight.drafted(this_project(), goal, terms) as plan:
        warn(*plan["terms"]["warnings"])
        for label, text in preflight.describe(plan):
            say(label, text)
        doubtful = broken = bool(plan["unreadable"])
        for finding in preflight.try_commands(plan):
            say(finding.about, finding.text)
            doubtful |= finding.result != "ok"
            broken |= finding.result == "problem"
        if doubtful and not yes:
            _ask(default=not broken)
        say("", "")
        status: Json = send("begin", draft=plan["draft"])
    return status


def _leave_for_the_night(
    goal: str | None, resumed: Json | None, terms: Json, *, yes: bool, as_json: bool
) -> None:
    project = resumed["project"] if resumed else this_project()
    with preflight.drafted(project, None if resumed else goal, terms) as plan:
        checks = chain(doctor.examine(plan), overnight.examine(plan))
        findings = doctor.shown(checks, err=as_json)
        if not yes and any(finding.result == "problem" for finding in findings):
            if not can_ask():
                raise AutoDevError("Nothing was started; mend the problem above, or give --yes.")
            _ask(default=False)
        status = _resume(resumed, terms, yes=yes) if resumed else send("begin", draft=plan["draft"])
    auto = send("autoon", given=for_towers())
    status = send("look", run=status["run"])
    if as_json:
        show_json(status | {"auto": auto, "safeToLeave": overnight.is_safe(findings, status)})
    else:
        show()
        overnight.show_verdict(findings, status)


def _resume(status: Json, terms: Json, *, yes: bool) -> Json:
    if status["state"] in ("running", "waiting", "blocked") and terms["until"]:
        pause = f"autodev pause --run {status['run']}"
        raise AutoDevError(f"The run is under way; to change when it ends, first `{pause}`.")
    if status["state"] == "paused" and (doubts := _doubts(status)):
        warn(*doubts)
        if not yes:
            _ask(default=False)
    resumed: Json = send("resume", run=status["run"], given=terms)
    if status["state"] != "paused":
        click.echo(f"Following run {status['run']}, which is {report.headline(status)}.", err=True)
    return resumed


def _doubts(status: Json) -> list[str]:
    config = local_config(status)
    uncapped = status["maxSpendUsd"] and not config.settings.max_spend_usd
    return [*config.unreadable, *["The run would go on with no maxSpendUsd."] * bool(uncapped)]


def _ask(*, default: bool) -> None:
    if can_ask() and not click.confirm("Go on?", default=default, err=True):
        raise AutoDevError("Nothing was started.")


def _follow(run: str, after: int, *, as_json: bool, ask: bool) -> Json:
    try:
        events = Client().follow(run, after)
        if as_json:
            deque(events, maxlen=0)
        else:
            show_events(events, Asker(run) if ask else None)
    except KeyboardInterrupt:
        click.echo(" Pausing…", err=True)
        with suppress(AutoDevError):  # it has just ended, as the status will say
            send("pause", run=run)
    status: Json = send("look", run=run)
    return status
