"""Speaking to a run, pausing it and ending it."""

import os
from pathlib import Path

import click

from autodev.cli import report
from autodev.cli.arguments import TextCommand
from autodev.cli.client import Client, given, this_project
from autodev.cli.guard import only_the_user
from autodev.cli.terminal import json_option, show, show_json, warn
from autodev.config.load import load_config
from autodev.home import Home


@click.command(cls=TextCommand)
@click.argument("text")
@json_option
def say(text: str, as_json: bool) -> None:
    """Send the team a message. It resumes a paused run, and reopens a completed one."""
    only_the_user()
    client = Client()
    before = client.latest()
    if before["state"] in ("paused", "completed"):
        settings_are_unreadable()
    status = client.send("say", run=before["run"], text=text, given=given())
    if as_json:
        show_json(status)
    else:
        show(f"Sent. Run {status['run']} is {report.headline(status)}. {status['detail']}".strip())
    raise SystemExit(3 if status["state"] == "paused" else 0)


@click.command()
@json_option
def pause(as_json: bool) -> None:
    """Pause the run now. Work in hand is kept."""
    _halt("pause", as_json)


@click.command()
@json_option
def stop(as_json: bool) -> None:
    """End the run. Its branch and any work in hand are kept."""
    _halt("stop", as_json)


def settings_are_unreadable() -> bool:
    """Also prints what is wrong with them, before a resume takes them on."""
    config = load_config(Path(this_project()), Home(), os.environ)
    for warning in (*config.unreadable, *config.warnings):
        warn(warning)
    return bool(config.unreadable)


def _halt(command: str, as_json: bool) -> None:
    only_the_user()
    client = Client()
    status = client.send(command, run=client.latest()["run"])
    if as_json:
        show_json(status)
        return
    report.show_status(status)
    if status["state"] == "stopped":
        for name, path in client.send("unlanded", run=status["run"]).items():
            show(f"Work of {name}'s that did not land is in {path}")
    report.show_next_steps(status)
