"""Switching auto mode, and the list that it leaves."""

import click

from autodev.cli import words
from autodev.cli.client import Client, Json, for_towers
from autodev.cli.guard import only_the_user
from autodev.cli.morning import show_morning
from autodev.cli.terminal import can_ask, json_option, show, show_json, warn
from autodev.errors import AutoDevError

WHAT_HAPPENS = """\
In auto mode nothing waits for you, in any project:
  - Agents' questions are refused, and those open now are cancelled. You can answer them later.
  - Cards, gates and proposals are shelved. Nothing is approved for you.
  - Your phone is told only of a run's end, and silently.
  - The main tower keeps watch, and may settle a question that your own instructions cover."""


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def auto(context: click.Context, as_json: bool) -> None:
    """Show auto mode, in which nothing waits for you, or switch it."""
    only_the_user()
    if not context.invoked_subcommand:
        _show(Client().send("autolook"), as_json)


@auto.command()
@click.option("--yes", is_flag=True, help="Do not ask.")
@json_option
def on(yes: bool, as_json: bool) -> None:
    """Switch it on, before you go to bed."""
    client = Client()
    state = client.send("autoon" if yes else "autodraft", given=for_towers())
    if state["mode"] == "drafted":
        if not can_ask():
            raise AutoDevError(
                "There is no terminal to ask on, so auto mode is only drafted; "
                "run `autodev auto confirm`, or give --yes."
            )
        state = ask_to_confirm(client)
    _show_switched(client, state, as_json)
    raise SystemExit(0 if state["mode"] == "on" else 1)


@auto.command()
@json_option
def confirm(as_json: bool) -> None:
    """Confirm a draft, such as the main tower's when you say good night."""
    client = Client()
    _show_switched(client, client.send("autoconfirm", given=for_towers()), as_json)


@auto.command()
@json_option
def off(as_json: bool) -> None:
    """End it, and print the morning list."""
    client = Client()
    was_on, night = client.send("autolook")["mode"] == "on", client.send("autooff")
    if as_json:
        show_json(night)
    elif was_on:
        show_morning(night)
    else:
        show(
            "Auto mode is off."
            + " `autodev auto report` shows the last night." * bool(night["since"])
        )


@auto.command()
@json_option
def report(as_json: bool) -> None:
    """Print the latest morning list again, or the night so far."""
    (show_json if as_json else show_morning)(Client().send("autoreport"))


def ask_to_confirm(client: Client) -> Json:
    click.echo(WHAT_HAPPENS, err=True)
    if click.confirm("Switch auto mode on?", default=True, err=True):
        client.send("autoon", given=for_towers())
    elif client.send("autolook")["mode"] == "drafted":
        client.send("autooff")
    state: Json = client.send("autolook")
    return state


def describe(state: Json) -> str:
    match state["mode"]:
        case "on":
            return (
                f"Auto mode is on, since {words.when(state['since'])}. `autodev auto off` ends it."
            )
        case "drafted":
            until = words.when(state["lapsesAt"])
            return f"Auto mode is drafted. `autodev auto confirm` switches it on, until {until}."
        case _:
            return "Auto mode is off."


def _show_switched(client: Client, state: Json, as_json: bool) -> None:
    for warning in client.send("towerlook")["terms"]["warnings"]:
        warn(f"Main tower: {warning}")
    _show(state, as_json)


def _show(state: Json, as_json: bool) -> None:
    if as_json:
        show_json(state)
    else:
        show(describe(state))
