"""A real server, and a receiver on loopback."""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.user import DONE, eventually

pytestmark = pytest.mark.slow

TOPIC = "unguessable-topic"


@pytest.fixture
def receiver():
    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            server.bodies.append(self.rfile.read(int(self.headers["Content-Length"])))
            if server.status is None:
                released.wait()
            else:
                self.send_response(server.status)
                self.end_headers()

        def log_message(self, *_):
            pass

    released = threading.Event()
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.bodies, server.status, server.released = [], 200, released
        server.url = f"http://127.0.0.1:{server.server_port}/{TOPIC}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        released.set()
        server.shutdown()


def test_the_json_format_and_the_test_command(autodev, agents, project, receiver):
    assert "config set notify.url" in autodev("notify", "test", expect=1).stderr
    autodev("config", "set", "notify.url", receiver.url)
    autodev("config", "set", "notify.format", "json")
    autodev("notify", "test")
    agents.join(project, dev=[DONE])
    autodev("start", "work")
    autodev("server", "stop")
    test, finished = map(json.loads, receiver.bodies)
    assert (test["kind"], set(finished)) == ("test", {"id", "kind", "title", "message", "project"})
    assert (finished["kind"], finished["title"]) == ("finished", "AutoDev · my 專案")


@pytest.mark.parametrize("status", [500, None], ids=["fails", "hangs"])
def test_a_bad_receiver_gets_two_tries_delays_no_run_and_its_address_is_never_shown(
    status, autodev, agents, project, receiver, env
):
    receiver.status = status
    said = [autodev("config", "set", "notify.url", receiver.url)]
    card = """autodev tool call_tower '{"why": "blocked", "message": "Help."}'"""
    agents.join(project, dev=[f"{card}; {DONE}"])
    said.append(autodev("start", "work"))
    eventually(lambda: len(receiver.bodies) == 4)
    receiver.released.set()
    failures = eventually(lambda: len(found := autodev.events("notify.failed")) == 2 and found)
    assert len(receiver.bodies) == 4
    if status is None:
        assert failures[0]["seq"] > autodev.events("run.completed")[0]["seq"]
    else:
        said.append(autodev("notify", "test", expect=1))
    said += [autodev(*words.split()) for words in ("log", "status --json", "config", "server stop")]
    stored = [path for path in Path(env["AUTODEV_HOME"]).rglob("*") if path.is_file()]
    assert [path.name for path in stored if TOPIC.encode() in path.read_bytes()] == ["config.json"]
    shown = "".join(done.stdout + done.stderr for done in said) + agents.prompt("dev", 1)
    assert TOPIC not in shown and str(receiver.server_port) not in shown


@pytest.mark.skipif(sys.platform != "linux", reason="the stand-ins are those of Linux")
def test_a_real_host_warns_and_keeps_awake_through_the_systems_programs(
    autodev, agents, project, tmp_path
):
    """All of them are stand-ins, and the server is stopped well within the last minute."""
    for name, script in {
        "busctl": "echo t 1800000",
        "notify-send": f'echo "$@" > "{agents.notes}/shown"',
        "systemd-inhibit": f'echo "$1" > "{agents.notes}/inhibited"; exec cat',
    }.items():
        (tmp_path / "bin" / name).unlink()
        (tmp_path / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "bin" / name).chmod(0o755)
    autodev("config", "set", "suspendOnCompletion", "on")
    agents.join(project, dev=[f'until [ -e "$NOTES/inhibited" ]; do sleep 0.02; done; {DONE}'])
    autodev("start", "work")
    assert (agents.note("inhibited"), "in a minute" in agents.note("shown")) == (
        "--what=sleep",
        True,
    )
