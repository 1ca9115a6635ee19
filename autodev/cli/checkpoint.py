"""A run's restore points."""

import click

from autodev.cli import report, words
from autodev.cli.client import Client, Json
from autodev.cli.guard import only_the_user
from autodev.cli.terminal import json_option, show, show_json, show_table
from autodev.text import one_line


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def checkpoint(context: click.Context, as_json: bool) -> None:
    """List the run's restore points, one for each turn, or go back to one."""
    if context.invoked_subcommand:
        return
    client = Client()
    points = client.send("checkpoints", run=client.latest()["run"])
    if as_json:
        show_json(points)
    elif points:
        show_table([_row(point) for point in points])
    else:
        show("The run has no checkpoints.")


@checkpoint.command()
@click.argument("number", type=int)
@json_option
def restore(number: int, as_json: bool) -> None:
    """Take the branch and the worktrees back. The present is saved first."""
    only_the_user()
    client = Client()
    run = client.latest()["run"]
    saved = client.send("restore", run=run, number=number)
    if as_json:
        show_json({"run": run, "restored": number, "saved": saved})
        return
    show(f"Restored checkpoint {number}. To undo that: autodev checkpoint restore {saved}")
    show(f"Run {run} is {report.headline(client.send('look', run=run))}.")


def _row(point: Json) -> tuple[str, ...]:
    in_hand = f"unlanded work of {', '.join(point['work'])}" if point["work"] else ""
    who, text = point["participant"] or "you", one_line(point["text"], 60)
    return str(point["number"]), words.when(point["at"]), who, point["tip"][:8], text, in_hand
