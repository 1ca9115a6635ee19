"""Opening the panel, and pairing phones with it."""

import webbrowser
from pathlib import Path

import click

from autodev import fmt
from autodev.cli.client import Json, send
from autodev.cli.terminal import json_option, show, show_json, show_table, warn
from autodev.errors import BadInput
from autodev.home import Home

_FILE = click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path)
_QUIET_ZONE = 4


@click.command()
@click.option("--no-open", is_flag=True, help="Only print the address.")
@json_option
def panel(no_open: bool, as_json: bool) -> None:
    """Open the panel in your browser, signed in."""
    invitation = send("invite", kind="panel")
    if as_json:
        show_json({name: invitation[name] for name in ("url", "expiresAt")})
        return
    show(invitation["url"], bold=True)
    show("This address signs one browser in, within 5 minutes.")
    if not no_open:
        webbrowser.open(invitation["url"])


@click.group(invoke_without_command=True)
@click.option("--url", help="The https address at which phones reach this server.")
@click.option("--listen", metavar="HOST:PORT", help="Serve that address here, with --cert.")
@click.option("--cert", type=_FILE, help="A certificate that the phone trusts, in PEM.")
@click.option("--key", type=_FILE, help="Its key, if that is in another file.")
@json_option
@click.pass_context
def pair(
    context: click.Context,
    url: str | None,
    listen: str | None,
    cert: Path | None,
    key: Path | None,
    as_json: bool,
) -> None:
    """Show a QR code that pairs a phone.

    The server listens on this machine only. For a phone to reach it, either forward an https
    address to it with a tunnel of your own and give that as --url, or add --listen and --cert.
    The choice is remembered until `autodev pair close`.
    """
    if context.invoked_subcommand:
        return
    if url:
        files = {"cert": cert and str(cert), "key": key and str(key)}
        send("reach", reach={"url": url, "listen": listen, **files})
    elif listen or cert or key:
        raise BadInput("Also give --url, the https address that the certificate is for.")
    invitation = send("invite", kind="phone")
    if as_json:
        show_json({name: value for name, value in invitation.items() if name != "qr"})
        return
    _show_qr(invitation["qr"])
    show(invitation["url"], bold=True)
    show(f"The code {invitation['code']} pairs one phone, within 5 minutes.")
    if invitation["local"]:
        warn("Only this machine can reach that address; see `autodev pair --help`.")
    elif url and not listen and (server := Home().find_server()):
        show(f"Your tunnel should forward to {server.url}.")


@pair.command("list")
@json_option
def list_(as_json: bool) -> None:
    """List the paired phones."""
    phones: list[Json] = send("phones")
    if as_json:
        show_json(phones)
    elif phones:
        show_table([(it["id"], it["name"], f"since {fmt.when(it['pairedAt'])}") for it in phones])
    else:
        show("No phone is paired.")


@pair.command()
@click.argument("id", metavar="PHONE")
def revoke(id: str) -> None:
    """Shut a phone out, at once."""
    phone = send("revoke", id=id)
    show(f"{phone['id']} ({phone['name']}) is no longer paired.")


@pair.command()
def close() -> None:
    """Be reachable from this machine only again. Phones stay paired."""
    send("reach", reach=None)
    show("The server now answers only at its address on this machine.")


def _show_qr(matrix: list[list[int]]) -> None:
    """Two rows to a line, and dark on light whatever the terminal's own colours."""
    margin = [0] * _QUIET_ZONE
    blank = [[0] * (len(matrix) + 2 * _QUIET_ZONE)] * _QUIET_ZONE
    rows = [*blank, *([*margin, *row, *margin] for row in matrix), *blank]
    for upper, lower in zip(rows[::2], rows[1::2], strict=False):
        line = "".join(" ▄▀█"[2 * top + bottom] for top, bottom in zip(upper, lower, strict=True))
        click.secho(line, fg="black", bg="bright_white")
