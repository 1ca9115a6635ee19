"""Switching auto mode, and the list that it leaves."""

import click

from autodev import fmt
from autodev.cli.client import Json, send, tower_overrides
from autodev.cli.morning import show_morning
from autodev.cli.terminal import can_ask, json_option, show_result, warn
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
    if not context.invoked_subcommand:
        state = send("autolook")
        show_result(as_json, state, describe(state))


@auto.command()
@click.option("--yes", is_flag=True, help="Do not ask.")
@json_option
def on(yes: bool, as_json: bool) -> None:
    """Switch it on, before you go to bed."""
    state = send("autoon" if yes else "autodraft", given=tower_overrides())
    if state["mode"] == "drafted":
        if not can_ask():
            raise AutoDevError(
                "There is no terminal to ask on, so auto mode is only drafted; "
                "run `autodev auto confirm`, or give --yes."
            )
        state = ask_to_confirm()
    _show_switched(state, as_json)
    raise SystemExit(0 if state["mode"] == "on" else 1)


@auto.command()
@json_option
def confirm(as_json: bool) -> None:
    """Confirm a draft, such as the main tower's when you say good night."""
    _show_switched(send("autoconfirm", given=tower_overrides()), as_json)


@auto.command()
@json_option
def off(as_json: bool) -> None:
    """End it, and print the morning list."""
    was_on, night = send("autolook")["mode"] == "on", send("autooff")
    hint = " `autodev auto report` shows the last night." if night["since"] else ""
    show_result(as_json, night, show_morning if was_on else f"Auto mode is off.{hint}")


@auto.command()
@json_option
def report(as_json: bool) -> None:
    """Print the latest morning list again, or the night so far."""
    show_result(as_json, send("autoreport"), show_morning)


def ask_to_confirm() -> Json:
    click.echo(WHAT_HAPPENS, err=True)
    if click.confirm("Switch auto mode on?", default=True, err=True):
        send("autoon", given=tower_overrides())
    elif send("autolook")["mode"] == "drafted":
        send("autooff")
    state: Json = send("autolook")
    return state


def describe(state: Json) -> str:
    match state["mode"]:
        case "on":
            return f"Auto mode is on, since {fmt.when(state['since'])}. `autodev auto off` ends it."
        case "drafted":
            until = fmt.when(state["lapsesAt"])
            return f"Auto mode is drafted. `autodev auto confirm` switches it on, until {until}."
        case _:
            return "Auto mode is off."


def _show_switched(state: Json, as_json: bool) -> None:
    warn(*(f"Main tower: {warning}" for warning in send("towerlook")["terms"]["warnings"]))
    show_result(as_json, state, describe(state))
