"""Talking to the main tower."""

from pathlib import Path

import click
from rich.console import Console

from autodev.checkout import find_checkout
from autodev.cli import auto, words
from autodev.cli.arguments import TextCommand
from autodev.cli.client import Client, Json, for_towers
from autodev.cli.follow import SpinnerText
from autodev.cli.guard import only_the_user
from autodev.cli.morning import show_morning
from autodev.cli.preflight import chain_of
from autodev.cli.terminal import can_ask, json_option, show, show_fact, show_json, warn

SHOWN_EXCHANGES = 5


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def tower(context: click.Context, as_json: bool) -> None:
    """Show the main tower and what it last said, or talk to it."""
    only_the_user()
    if not context.invoked_subcommand:
        _show(Client().send("towerlook"), as_json, with_chat=True)


@tower.command(cls=TextCommand)
@click.argument("text", nargs=-1, required=True)
@json_option
def say(text: tuple[str, ...], as_json: bool) -> None:
    """Ask what is happening, have something passed on or remembered, or say good night."""
    client, project = Client(), find_checkout(Path.cwd())
    said = {"text": " ".join(text), "project": project and str(project), "given": for_towers()}
    with Console(stderr=True).status(SpinnerText("Waiting for the main tower")):
        reply = client.send("towersay", **said)
    if as_json:
        show_json(reply)
        return
    _show_quoted(reply["text"])
    for refusal in reply["refusals"]:
        warn(refusal)
    for entry in reply["toConfirm"]:
        _confirm_entry(client, entry)
    if reply["morning"]:
        show()
        show_morning(reply["morning"])
    elif reply["auto"]["mode"] == "drafted":
        show(auto.describe(auto.ask_to_confirm(client) if can_ask() else reply["auto"]), bold=True)


@tower.command("open")
@json_option
def open_(as_json: bool) -> None:
    """Open it. After notices were parked, this lets the watch send them again."""
    _show(Client().send("toweropen", given=for_towers()), as_json)


@tower.command()
@json_option
def close(as_json: bool) -> None:
    """Close it, ending any turn. The watch goes on reading, and tells nobody."""
    _show(Client().send("towerclose"), as_json)


def _confirm_entry(client: Client, entry: Json) -> None:
    show(f"To remember for {entry['project'] or 'every project'}, as {entry['id']}:", bold=True)
    _show_quoted(entry["text"])
    if not can_ask():
        show(f"It counts once you run `autodev memory confirm {entry['id']}`.")
    else:
        meant = click.confirm("May towers decide by it?", default=False, err=True)
        client.send("confirmentry" if meant else "forget", id=entry["id"])


def _show(status: Json, as_json: bool, *, with_chat: bool = False) -> None:
    if as_json:
        show_json(status)
        return
    working = f", and at work on {engine}" if (engine := status["workingOn"]) else ""
    show(f"The main tower is {f'open{working}' if status['open'] else 'closed'}.", bold=True)
    if (terms := status["terms"])["chain"]:
        show_fact("Chain", chain_of(terms["chain"], terms["metered"]))
        spent, cap = words.dollars(status["spendUsd"]), words.dollars(terms["maxSpendUsd"])
        show_fact("Spend", f"{spent} in the latest night, with a cap of {cap}")
    for warning in filter(None, [*terms["warnings"], status["heldUp"]]):
        warn(warning)
    for exchange in status["chat"][-SHOWN_EXCHANGES:] if with_chat else ():
        show()
        show(f"{words.when(exchange['at'])}  {exchange['text'] or 'After a notice:'}", bold=True)
        _show_quoted(exchange["reply"] or exchange["failure"] or "…")


def _show_quoted(text: str) -> None:
    """So that a model's words cannot pass for the host's."""
    for line in text.strip().split("\n"):
        show(f"│ {line}")
