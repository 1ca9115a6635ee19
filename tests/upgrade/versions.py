"""The released AutoDev and today's, used only as a user could: by commands and over HTTP."""

import json
import os
import re
import signal
import subprocess
import sys
from http.client import HTTPConnection
from pathlib import Path

from tests.user import eventually, is_gone

RELEASED = Path(__file__).parents[2] / ".released"
OLD_PYTHON = RELEASED / "venv" / "bin" / "python"
NEW_PYTHON = Path(sys.executable)


class Version:
    """One install, at work on the home that `env` names."""

    def __init__(self, python, project, env):
        self._python = python
        self._project = project
        self._env = env

    def python(self, *args, cwd=None):
        done = subprocess.run(
            [self._python, "-P", *args],
            cwd=cwd or self._project,
            env=self._env,
            input="",
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def __call__(self, *args, cwd=None):
        return self.python("-m", "autodev", *args, cwd=cwd)

    def json(self, *args, cwd=None):
        return json.loads(self(*args, "--json", cwd=cwd))

    def server(self):
        file = Path(self._env["AUTODEV_HOME"], "server.json")
        return json.loads(file.read_text()) if file.exists() else None

    def request(self, method, route, body=None, token=None):
        """The status, the content type and the bytes of the answer."""
        server = self.server()
        connection = HTTPConnection(server["url"].removeprefix("http://"), timeout=60)
        headers = {"Authorization": f"Bearer {token or server['token']}"}
        try:
            connection.request(method, route, None if body is None else json.dumps(body), headers)
            response = connection.getresponse()
            return response.status, response.headers.get_content_type(), response.read()
        finally:
            connection.close()

    def get(self, route):
        status, _, content = self.request("GET", route)
        assert status == 200, content
        return content.decode()

    def send(self, command, /, **fields):
        status, _, content = self.request("POST", f"/api/{command}", fields)
        assert status == 200, content
        return json.loads(content)

    def events(self, run=""):
        """Those of one run, or else all of the home's."""
        return json_lines(self.get(f"/api/events?run={run}" if run else "/api/events"))

    def start(self, project, goal):
        return self.send(
            "begin", draft=self.send("draft", project=str(project), goal=goal)["draft"]
        )

    def awaits(self, run, state):
        eventually(lambda: self.send("look", run=run)["state"] == state)

    def awaits_event(self, name, times=1, **fields):
        wanted = {"event": name, **fields}.items()
        eventually(lambda: sum(wanted <= event.items() for event in self.events()) >= times)

    def end_server(self, how=signal.SIGTERM):
        if (server := self.server()) and not is_gone(server["pid"]):
            os.kill(server["pid"], how)
            eventually(lambda: is_gone(server["pid"]))


def json_lines(text):
    return [json.loads(line) for line in text.split("\n")[:-1]]


def assert_none(problems):
    listed = "\n".join(dict.fromkeys(problems))
    assert not listed, listed


def differences(old, new, path="", ignore=()):
    """Where `new` is not `old`. Objects may gain keys, and printed commands may gain `--run`."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old:
            if key not in new:
                yield f"{path}.{key} is gone"
            elif key not in ignore:
                yield from differences(old[key], new[key], f"{path}.{key}", ignore)
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from differences(*pair, f"{path}[{index}]", ignore)
    elif old != (re.sub(r" --run r\d+", "", new) if isinstance(new, str) else new):
        yield f"{path} was {old!r}, and is {new!r}"


_EXACT = ("run", "state", "mode", "kind", "name", "event")


def shape_differences(old, new, path=""):
    """The same for two separate runs, whose times, hashes and wording need not agree."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old:
            if key not in new:
                yield f"{path}.{key} is gone"
            elif key == "enum":
                yield from (f"{path} no longer takes {it}" for it in old[key] if it not in new[key])
            elif key in _EXACT and not isinstance(old[key], dict) and old[key] != new[key]:
                yield f"{path}.{key} was {old[key]!r}, and is {new[key]!r}"
            else:
                yield from shape_differences(old[key], new[key], f"{path}.{key}")
    elif isinstance(old, list) and isinstance(new, list):
        for item in old:
            if all(any(shape_differences(item, candidate)) for candidate in new):
                yield f"{path} has nothing like {item!r}"
    elif type(old) is not type(new) and {type(old), type(new)} != {int, float}:
        yield f"{path} was {old!r}, and is {new!r}"
