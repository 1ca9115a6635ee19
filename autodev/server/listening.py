"""Where the server listens: on loopback always, and elsewhere only by the user's choice."""

import socket
import ssl
from contextlib import suppress
from urllib.parse import urlsplit

from aiohttp import web
from attrs import evolve

from autodev.errors import AutoDevError, BadInput
from autodev.logs import WARNING, log
from autodev.server.devices import Devices, PublicAddress


def listen_on_loopback(devices: Devices) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", devices.stored.port))
    except OSError:
        listener = socket.create_server(("127.0.0.1", 0))
    with suppress(AutoDevError):  # runs work without the saved port
        devices.store(evolve(devices.stored, port=listener.getsockname()[1]))
    return listener


class PhoneListener:
    """The address that phones use, and the TLS listener if it has one."""

    def __init__(self, devices: Devices) -> None:
        self._devices = devices
        self._runner: web.AppRunner | None = None
        self._site: web.TCPSite | None = None

    async def serve(self, runner: web.AppRunner) -> None:
        self._runner = runner
        try:
            await self._listen(self._devices.stored.reach)
        except AutoDevError as error:
            log(WARNING, "phones cannot reach the server", cause=str(error))

    async def change(self, reach: PublicAddress | None) -> None:
        """If the new address does not work, the old one is kept."""
        reach, before = reach and _validated(reach), self._devices.stored.reach
        try:
            await self._listen(reach)
            self._devices.store(evolve(self._devices.stored, reach=reach))
        except AutoDevError:
            with suppress(AutoDevError):
                await self._listen(before)
            raise
        for phone in self._devices.phones:
            self._devices.close_streams(phone)

    async def ensure_listening(self) -> None:
        """Try again if listening failed at start-up, and this time raise the cause."""
        if not self._site:
            await self._listen(self._devices.stored.reach)

    async def _listen(self, reach: PublicAddress | None) -> None:
        if self._site:
            await self._site.stop()
            self._site = None
        if not (reach and reach.listen and reach.cert and self._runner):
            return
        host, _, port = reach.listen.rpartition(":")
        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        try:
            tls.load_cert_chain(reach.cert, reach.key, password="")
        except OSError as error:
            raise BadInput(
                f"The certificate {reach.cert} or its key is unusable: {error}."
            ) from None
        site = web.TCPSite(self._runner, host.strip("[]"), int(port), ssl_context=tls)
        try:
            await site.start()
        except OSError as error:
            await site.stop()
            raise AutoDevError(f"The server cannot listen on {reach.listen}: {error}.") from None
        self._site = site


def _validated(reach: PublicAddress) -> PublicAddress:
    """Check the address, and spell its URL as a browser does in an Origin header."""
    try:
        url = urlsplit(reach.url.strip().lower())
        fits = url.scheme == "https" and url.hostname and url.port != 0 and url.netloc.isascii()
    except ValueError:
        fits = False
    if not fits or url.path not in ("", "/") or url.query or url.fragment or "@" in url.netloc:
        raise BadInput("The address must be https, with no path, like https://laptop.example.net.")
    if bool(reach.listen) != bool(reach.cert):
        raise BadInput("To listen for phones the server needs both --listen and --cert.")
    host, _, port = (reach.listen or "any:1").rpartition(":")
    if not (host and port.isdecimal() and 0 < int(port) < 2**16):
        raise BadInput("--listen must be an address and a port, like 0.0.0.0:8443.")
    return evolve(reach, url=f"https://{url.netloc.removesuffix(':443')}")
