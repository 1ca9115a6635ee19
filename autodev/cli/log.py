"""A run's events."""

import click

from autodev.cli.client import Client
from autodev.cli.narration import narrate
from autodev.cli.terminal import json_option, show, show_json
from autodev.events import Event


@click.command()
@click.option("--follow", "-f", "following", is_flag=True, help="Until the run pauses or ends.")
@json_option
def log(following: bool, as_json: bool) -> None:
    """Show the run's events, with the machine's."""
    client = Client()
    run = client.latest()["run"]
    for event in client.follow(run, 0) if following else client.events(run, 0, follow=False):
        if as_json:
            show_json(event)
        elif line := narrate(Event.from_json(event)):
            show(line[0], color=line[1])
