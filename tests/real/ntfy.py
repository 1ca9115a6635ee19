"""A real ntfy server on loopback. A test module imports the fixture: `ntfy`."""

import json
import socket
import subprocess
from pathlib import Path
from urllib.request import urlopen

import pytest
from attrs import frozen

from tests.user import eventually

PROGRAM = Path(__file__).parents[2] / ".ntfy" / "bin" / "ntfy"


@frozen
class Topic:
    url: str

    def messages(self):
        """Those received so far, oldest first, as a phone would get them."""
        with urlopen(f"{self.url}/json?poll=1&since=all", timeout=10) as response:
            return [json.loads(line) for line in response]


@pytest.fixture
def ntfy(tmp_path, env):
    assert PROGRAM.exists(), "ntfy is not installed: use `make test-real`"
    folder = tmp_path / "ntfy"
    folder.mkdir()
    port = _free_port()
    config = {
        "listen-http": f"127.0.0.1:{port}",
        "cache-file": str(folder / "cache.db"),
        "visitor-request-limit-exempt-hosts": "127.0.0.1",  # tests poll
    }
    (folder / "server.yml").write_text(json.dumps(config))

    def is_listening():
        assert server.poll() is None, "ntfy ended at its start"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([PROGRAM, "serve", "--config", folder / "server.yml"], env=env) as server:
        try:
            eventually(is_listening)
            yield Topic(f"http://127.0.0.1:{port}/unguessable-topic")
        finally:
            server.kill()


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]
