"""A real server with scripted projects, for the benchmarks that need one."""

import subprocess
from contextlib import contextmanager

from autodev.cli.client import Client
from autodev.home import Home
from tests.benchmarks.figures import scratch
from tests.user import User


class Server:
    def __init__(self, folder, env):
        self.folder, self.env = folder, env
        self.client = Client(Home(env["AUTODEV_HOME"]))

    def draft(self, name, script, **config):
        project = self.folder / name
        subprocess.run(["git", "init", "-q", project], check=True, env=self.env)
        team = [{"name": "dev", "provider": "command", "command": ["sh", "-c", script]}]
        given = {"env": self.env, "team": team, "config": config}
        return self.client.send("draft", project=str(project), goal="Work", given=given)["draft"]

    def start(self, name, script, **config):
        return self.client.send("begin", draft=self.draft(name, script, **config))["run"]


@contextmanager
def serving():
    with scratch() as (folder, env):
        user = User(folder, env)
        user("server", "start")
        try:
            yield Server(folder, env)
        finally:
            user.leave()
