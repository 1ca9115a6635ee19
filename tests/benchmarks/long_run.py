"""A run of 2,000 turns against one of 200, each with its own server, git and SQLite.

The agent is a shell script that changes a file every turn, adds a task and finishes one every
tenth, and posts every fiftieth. Each of its cars is checked and landed. Once both runs have paused
at their length they are measured by turns, so that the machine's load falls on both alike, and
each figure is a ratio of medians.
"""

import json
import statistics
import subprocess
import time
from contextlib import contextmanager
from datetime import datetime
from itertools import pairwise
from pathlib import Path

import psutil

from autodev.cli.client import Client
from autodev.home import Home
from tests.benchmarks.figures import Figure, scratch
from tests.user import User

SHORT, LONG = 200, 2000
GOAL = ("at most", 1.3)
PAUSED = 3

AGENT = """
[ -e count ] && read turn < count
turn=$((turn + 1))
echo $turn > count
if [ $turn = 1 ]; then
    autodev tool tasks '{"add": [{"title": "The first task"}]}' > /dev/null
elif [ $((turn % 10)) = 0 ]; then
    add="[{\\"title\\": \\"The task after turn $turn\\"}]"
    autodev tool tasks "{\\"add\\": $add, \\"finish\\": $((turn / 10))}" > /dev/null
elif [ $((turn % 50)) = 5 ]; then
    autodev tool post '{"kind": "note", "text": "It is going well."}' > /dev/null
fi
echo "Take turn $turn"
"""


class Run:
    def __init__(self, folder, env):
        project = folder / "project"
        subprocess.run(["git", "init", "-q", project], env=env, check=True)
        (project / ".autodev" / "team").mkdir(parents=True)
        (project / ".autodev" / "team" / "dev.json").write_text(
            json.dumps({"name": "dev", "provider": "command", "command": ["sh", "-c", AGENT]})
        )
        self.user = User(project, env)
        self.client = Client(Home(env["AUTODEV_HOME"]))
        self.turns = 0

    def take(self, turns):
        self.turns += turns
        self.user.configure(verifyCommand="true", maxIterations=self.turns)
        assert self.user.begin("start", "Count.", "--yes", "--json").wait() == PAUSED
        status = self.status()
        assert status["iterations"] == status["landed"] == self.turns, status

    def status(self):
        return self.client.send("latest", project=str(self.user.project.resolve()))

    def turn_ms(self):
        """From the start of one turn to that of the next. The agent's own share is next to none."""
        after = self.status()["seq"]
        self.take(10)
        events = self.client.events("r1", after, follow=False)
        starts = [datetime.fromisoformat(e["at"]) for e in events if e["event"] == "turn.started"]
        return statistics.median((b - a).total_seconds() * 1000 for a, b in pairwise(starts))

    def prompt_bytes(self):
        return (
            Path(self.status()["folder"], "turns", f"dev-{self.turns}", "prompt.md").stat().st_size
        )

    def memory_mb(self):
        """Resident, in the server that has taken every turn."""
        return psutil.Process(self.user.server().pid).memory_info().rss / 1e6

    def status_ms(self):
        """Only the request, since starting Python would hide any growth."""
        return milliseconds(self.status)

    def restart_ms(self):
        """From no server until the run has resumed and landed one more turn."""
        self.user("server", "stop")
        return milliseconds(lambda: self.take(1))


def milliseconds(work):
    began = time.perf_counter()
    work()
    return (time.perf_counter() - began) * 1000


@contextmanager
def run_of(turns):
    with scratch() as (folder, env):
        run = Run(folder, env)
        try:
            run.take(turns)
            yield run
        finally:
            run.user.leave()


def compare(short, long):
    for what, sample, rounds, unit in (
        ("Prompt size", Run.prompt_bytes, 1, "bytes"),
        ("The server's memory", Run.memory_mb, 1, "MB"),
        ("Turn overhead", Run.turn_ms, 7, "ms"),
        ("Status", Run.status_ms, 201, "ms"),
        ("Restart", Run.restart_ms, 5, "ms"),
    ):
        pairs = [(sample(short), sample(long)) for _ in range(rounds)]
        early, late = map(statistics.median, zip(*pairs, strict=True))
        yield Figure(what, late / early, "x", GOAL, f"{late:.4g} {unit} against {early:.4g}")


def measure():
    with run_of(LONG) as long, run_of(SHORT) as short:
        yield from compare(short, long)
