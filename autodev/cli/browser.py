"""Logging in for the agents' browser."""

import os
from pathlib import Path

import click

from autodev.checkout import find_checkout
from autodev.cli.client import Client
from autodev.cli.guard import only_the_user
from autodev.cli.terminal import json_option, show, show_json


@click.group()
def browser() -> None:
    """The browser that participants use, with capability.computerUse.enabled."""


@browser.command()
@click.argument("url")
@click.option("--profile", metavar="P", help="Save to this profile, instead of the project's.")
@click.option("--run", metavar="RUN", help="Save to the profile that this run uses.")
@json_option
def login(url: str, profile: str | None, run: str | None, as_json: bool) -> None:
    """Open a page to log in on. The login is saved when you close the window."""
    only_the_user()
    if run and profile:
        raise click.UsageError("Give --profile or --run, not both.")
    project = find_checkout(Path.cwd())
    show("Log in, then close the browser's window.", err=True)
    saved = Client().send(
        "browserlogin",
        url=url,
        project=project and str(project),
        profile=profile,
        run=run,
        env=dict(os.environ),
    )
    if as_json:
        show_json({"profile": saved})
    else:
        show(f"Saved in the profile {saved}.")
