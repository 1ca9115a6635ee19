"""Trying out notifications."""

from pathlib import Path

import click

from autodev.checkout import find_checkout
from autodev.cli.client import Client
from autodev.cli.guard import only_the_user
from autodev.cli.terminal import json_option, show, show_json, warn
from autodev.config.load import load_config


@click.group()
def notify() -> None:
    """Notifications, which go to the address in notify.url."""


@notify.command()
@json_option
def test(as_json: bool) -> None:
    """Send a test message."""
    only_the_user()
    client, project = Client(), find_checkout(Path.cwd())
    for problem in load_config(project, client.home, {}).unreadable:
        warn(problem)
    client.send("notifytest", project=project and str(project))
    if as_json:
        show_json({"sent": True})
    else:
        show("Sent. If it does not arrive, check the subscription on your phone.")
