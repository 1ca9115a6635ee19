import base64
import json
import socket
from email.header import decode_header, make_header
from pathlib import Path
from typing import get_args, get_type_hints

import anyio
import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from autodev.errors import AutoDevError
from autodev.machine.ports import MachineSettings, Notification
from autodev.platforms.sender import post
from tests.processes.watching import until

pytestmark = pytest.mark.anyio

FIELDS = {
    "id": 7,
    "kind": "finished",
    "title": "AutoDev · 專案",
    "message": "Done.",
    "project": "專案",
}


class Receiver:
    def __init__(self):
        self.url = None
        self.requests = []
        self.bodies = []
        self.status = 200
        self.behaviour = "answer"

    async def handle(self, request):
        self.bodies.append(await request.read())
        self.requests.append(request)
        if self.behaviour == "hang":
            await anyio.sleep_forever()
        if self.behaviour == "babble":
            request.transport.write(b"secret-topic\r\n\r\n")
        if self.behaviour != "answer":
            request.transport.close()
        return web.Response(status=self.status, text=self.url, headers={"Location": self.url})


@pytest.fixture
async def receiver():
    receiver = Receiver()
    async with RawTestServer(receiver.handle, host="127.0.0.1") as server:
        receiver.url = str(server.make_url("/secret-topic"))
        yield receiver


@pytest.fixture
def closed_url():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}/secret-topic"


async def send(url, notify_format="ntfy", **changes):
    settings = MachineSettings(notify_url=url, notify_format=notify_format)
    await post(settings, Notification(**FIELDS | changes))


async def failure_of(url):
    with pytest.raises(AutoDevError) as raised:
        await send(url)
    assert raised.value.__cause__ is raised.value.__context__ is None
    return str(raised.value)


@pytest.mark.parametrize("title", ["AutoDev · 專案", "AutoDev · two\r\nPriority: 5"])
async def test_ntfy_gets_the_message_as_the_body_and_an_encoded_title(receiver, title):
    await send(receiver.url, title=title)
    [request] = receiver.requests
    assert (request.method, request.path, receiver.bodies) == ("POST", "/secret-topic", [b"Done."])
    assert request.headers["Title"].isascii()
    assert str(make_header(decode_header(request.headers["Title"]))) == title


async def test_each_kind_has_a_tag_of_its_own(receiver):
    kinds = get_args(get_type_hints(Notification)["kind"])
    for kind in kinds:
        await send(receiver.url, kind=kind)
    assert len({request.headers["Tags"] for request in receiver.requests}) == len(kinds)


@pytest.mark.parametrize(
    ("message", "kept"),
    [("x" * 4095, 4095), ("x" * 4096, 4095), ("🌙" * 2000, 1023)],
    ids=["fits", "one over", "wide"],
)
async def test_a_long_ntfy_body_is_cut_between_characters(receiver, message, kept):
    await send(receiver.url, message=message)
    assert receiver.bodies == [message[:kept].encode()]


async def test_json_gets_every_field_whole(receiver):
    await send(receiver.url, "json", message="專" * 5000)
    assert receiver.requests[0].content_type == "application/json"
    assert json.loads(receiver.bodies[0]) == FIELDS | {"message": "專" * 5000}


@pytest.mark.parametrize("notify_format", ["ntfy", "json"])
async def test_a_file_name_that_is_not_utf8_does_not_stop_a_message(receiver, notify_format):
    await send(receiver.url, notify_format, title="caf\udce9", message="caf\udce9")
    assert b"caf?" in receiver.bodies[0]


@pytest.mark.parametrize(
    ("written", "meant"),
    [("me:p%40ss", "me:p@ss"), (":tk_dummy", ":tk_dummy"), ("me:密碼é", "me:密碼é")],
)
async def test_credentials_in_the_address_are_the_ones_sent(receiver, env, written, meant):
    Path(env["HOME"], ".netrc").write_text("default login other password dummy\n")
    await send(receiver.url.replace("//", f"//{written}@"))
    expected = "Basic " + base64.b64encode(meant.encode()).decode()
    assert receiver.requests[0].headers["Authorization"] == expected


async def test_any_success_will_do(receiver):
    receiver.status = 204
    await send(receiver.url)
    assert len(receiver.requests) == 1


@pytest.mark.parametrize("status", [302, 307, 403, 500])
async def test_any_other_answer_fails_after_one_request(receiver, status):
    receiver.status = status
    assert await failure_of(receiver.url) == f"the receiver answered {status}"
    assert len(receiver.requests) == 1


@pytest.mark.parametrize(
    ("behaviour", "cause"),
    [("drop", "the connection was lost"), ("babble", "the receiver's answer was not HTTP")],
)
async def test_a_broken_receiver_fails_after_one_request(receiver, behaviour, cause):
    receiver.behaviour = behaviour
    assert await failure_of(receiver.url) == cause
    assert len(receiver.requests) == 1


async def test_a_refused_connection_does_not_name_the_address(closed_url):
    assert await failure_of(closed_url) == "the connection failed (Connection refused)"


async def test_a_failed_handshake_does_not_name_the_address(receiver):
    url = receiver.url.replace("http:", "https:")
    assert await failure_of(url) == "no secure connection could be made"


async def test_an_unknown_name_is_not_repeated(monkeypatch):
    def unknown(host, *_, **__):
        raise socket.gaierror(socket.EAI_NONAME, f"{host} is not known")

    monkeypatch.setattr(socket, "getaddrinfo", unknown)
    assert await failure_of("http://localhost/topic") == "the receiver's name was not found"


@pytest.mark.parametrize("url", ["secret", "ftp://127.0.0.1/secret", "http://127.0.0.1:secret/"])
async def test_a_malformed_address_is_not_repeated(url):
    assert await failure_of(url) == "the address is not a usable HTTP address"


async def test_no_address_is_a_readable_error():
    assert await failure_of(None) == "no address is set"


async def test_the_proxy_variable_is_honoured(receiver, closed_url, monkeypatch):
    monkeypatch.setenv("http_proxy", receiver.url.removesuffix("/secret-topic"))
    await send(closed_url)
    assert receiver.requests[0].raw_path == closed_url


async def test_a_proxy_that_is_down_gets_the_blame(receiver, closed_url, monkeypatch):
    monkeypatch.setenv("http_proxy", closed_url)
    assert await failure_of(receiver.url) == "the proxy could not be reached, or refused"


async def test_the_caller_can_give_up_on_a_receiver_that_hangs(receiver):
    receiver.behaviour = "hang"
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(send, receiver.url)
        await until(lambda: receiver.requests)
        tasks.cancel_scope.cancel()
    assert tasks.cancel_scope.cancelled_caught
