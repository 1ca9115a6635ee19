"""The HTTP routes. The user's token opens `/api`; a turn's token opens `/mcp` and `/tools`."""

import json
import secrets
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import cattrs
from aiohttp import web

from autodev.codec import decode, encode
from autodev.errors import AutoDevError, BadInput
from autodev.host.commands import COMMANDS, Commander, Look
from autodev.logs import ERROR, log
from autodev.runs.progress import explain
from autodev.tools import mcp
from autodev.tools.gateway import Toolbox, ToolGateway

MAX_BODY_BYTES = 8 * 2**20

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


class _Denied(Exception):
    def __init__(self, status: int, why: str) -> None:
        super().__init__(why)
        self.status = status


class Routes:
    def __init__(
        self,
        host: Commander,
        gateway: ToolGateway,
        port: int,
        token: str,
        shut_down: Callable[[], None] | None,
    ) -> None:
        self._host = host
        self._gateway = gateway
        self._authorities = (f"127.0.0.1:{port}", f"localhost:{port}")
        self._token = token
        self._shut_down = shut_down

    def app(self) -> web.Application:
        app = web.Application(middlewares=[self._guard], client_max_size=MAX_BODY_BYTES)
        app.router.add_get("/api/events", self._events)
        app.router.add_post("/api/ping", self._ping)
        app.router.add_post("/api/shutdown", self._shutdown)
        app.router.add_post("/api/{command}", self._command)
        app.router.add_post("/mcp", self._mcp)
        app.router.add_post("/tools/{tool}", self._tool)
        return app

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            self._admit(request)
            return await handler(request)
        except _Denied as denied:
            return _error(denied.status, str(denied))
        except web.HTTPClientError as error:
            return _error(error.status, error.text or error.reason)
        except AutoDevError as error:
            return _error(400 if isinstance(error, BadInput) else 409, str(error))
        except Exception as error:
            log(ERROR, "a request failed", path=request.path, exc_info=error)
            return _error(500, f"AutoDev failed: {explain(error)}")

    def _admit(self, request: web.Request) -> None:
        """A web page can reach loopback too, but cannot forge these headers."""
        origins = [None, *(f"http://{authority}" for authority in self._authorities)]
        if request.headers.get("Host") not in self._authorities:
            raise _Denied(403, "That Host is not this server.")
        if request.headers.get("Origin") not in origins:
            raise _Denied(403, "That Origin is not this server.")
        if (request.content_length or 0) > MAX_BODY_BYTES:
            raise _Denied(413, f"A request holds at most {MAX_BODY_BYTES:,} bytes.")
        if not request.path.startswith("/api/"):
            self._toolbox(request)
        elif not secrets.compare_digest(ascii(_token(request)), ascii(self._token)):
            raise _Denied(401, "This route needs the user's token.")

    def _toolbox(self, request: web.Request) -> Toolbox:
        if toolbox := self._gateway.find(_token(request)):
            return toolbox
        raise _Denied(401, "This route needs the token of a turn that is under way.")

    async def _ping(self, request: web.Request) -> web.Response:
        return web.json_response({"embedded": self._shut_down is None})

    async def _shutdown(self, request: web.Request) -> web.Response:
        if not self._shut_down:
            raise AutoDevError("This home's host is an app that embeds AutoDev; stop that app.")
        self._shut_down()
        return web.json_response(None)

    async def _command(self, request: web.Request) -> web.Response:
        name = request.match_info["command"]
        if name not in COMMANDS:
            raise _Denied(404, f"There is no command {name!r}.")
        try:
            command = decode(await _body(request), COMMANDS[name])
        except cattrs.BaseValidationError as error:
            raise BadInput(f"Bad {name}: {'; '.join(cattrs.transform_error(error))}.") from None
        return web.json_response(encode(await self._host.execute(command)))

    async def _events(self, request: web.Request) -> web.StreamResponse:
        query = request.query
        if not (after := query.get("after", "0")).isdecimal():
            raise BadInput("`after` must be an event's seq.")
        if run := query.get("run"):
            await self._host.execute(Look(run))  # an error is possible only before the stream
        response = web.StreamResponse(headers={"Content-Type": "application/x-ndjson"})
        await response.prepare(request)
        with suppress(ConnectionError):
            async for event in self._host.events(run, int(after), follow="follow" in query):
                await response.write(json.dumps(event.to_json()).encode() + b"\n")
        return response

    async def _mcp(self, request: web.Request) -> web.Response:
        reply = await mcp.answer(self._toolbox(request), await _body(request))
        return web.json_response(reply) if reply else web.Response(status=202)

    async def _tool(self, request: web.Request) -> web.Response:
        tool, arguments = request.match_info["tool"], await _body(request)
        return web.json_response(await self._toolbox(request).call(tool, arguments))


def _token(request: web.Request) -> str:
    return request.headers.get("Authorization", "").removeprefix("Bearer ")


async def _body(request: web.Request) -> Any:
    try:
        return json.loads(await request.read() or b"{}")
    except ValueError as error:
        raise BadInput(f"The request is not JSON: {error}.") from None


def _error(status: int, why: str) -> web.Response:
    return web.json_response({"error": why}, status=status)
