"""Looking at a run."""

import click

from autodev.cli import report, words
from autodev.cli.client import Client, Json
from autodev.cli.terminal import json_option, show, show_json, show_table
from autodev.text import one_line


@click.command()
@click.option("--all", "everywhere", is_flag=True, help="Every project's latest run.")
@json_option
def status(everywhere: bool, as_json: bool) -> None:
    """Show the project's latest run."""
    if as_json:
        show_json(Client().send("overview") if everywhere else Client().latest())
    elif not everywhere:
        report.show_status(Client().latest())
    elif runs := Client().send("overview"):
        show_table([_row(run) for run in runs])
    else:
        show("There are no runs yet.")


def _row(run: Json) -> tuple[str, ...]:
    goal = one_line(run["goal"], 50)
    return run["run"], report.headline(run), words.spend(run), run["project"], goal
