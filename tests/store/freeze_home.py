"""Writes a fixture for the current format: `python -m tests.store.freeze_home`.

Run it once for each new format version, and never again for an old one: the fixtures stand for
what users already have. It is a real home and project, from a server killed in mid-turn.
"""

import os
import shutil
import signal
import subprocess
import tarfile
from pathlib import Path

from autodev.store.schema import MIGRATIONS
from tests.conftest import FALSE, POWER_PROGRAMS
from tests.user import DONE, FOREVER, Agents, User, eventually, is_gone

ORIGIN = Path("/tmp/autodev-fixture")
LEFT_OUT = ("bin", "hooks", "server.json", "server.log", "store.sqlite-shm")


def run_until_killed():
    project = ORIGIN / "project"
    project.mkdir(parents=True)
    (ORIGIN / "bin").mkdir()
    for program in POWER_PROGRAMS:
        (ORIGIN / "bin" / program).symlink_to(FALSE)
    env = {
        "PATH": f"{ORIGIN}/bin:/usr/bin:/bin",
        "HOME": str(ORIGIN),
        "AUTODEV_HOME": str(ORIGIN / "home"),
    }
    subprocess.run(["git", "init", "-q"], cwd=project, env=env, check=True)
    agents, autodev = Agents(ORIGIN / "agents"), User(project, env)
    plan = """autodev tool tasks '{"add": [{"title": "Two halves"}], "claim": 1}'"""
    limit = """echo "You've hit your usage limit. Try again in 2 hours." >&2; exit 1"""
    paid = """echo '{"usage": {"usd": 1.5}}'"""
    card = """autodev tool call_tower '{"why": "blocked", "message": "Lend a hand."}'"""
    agents.script(dev=[f"{plan}; {card}; touch one; {paid}", limit, f"touch two; {FOREVER}", DONE])
    agents.team[0]["failover"] = [{**agents.engine, "command": [*agents.engine["command"], "b"]}]
    agents.join(project)
    autodev.configure(verifyCommand="test -e one", maxSpendUsd=20)
    autodev("start", "Make one and two.", "--detach")
    agent = int(agents.note("waiting"))
    autodev("say", "And mind the gap.")
    os.kill(autodev.server().pid, signal.SIGKILL)
    eventually(lambda: is_gone(agent))


if __name__ == "__main__":
    run_until_killed()
    fixture = Path(__file__).with_name(f"format-{len(MIGRATIONS)}")
    with tarfile.open(f"{fixture}.tar.xz", "w:xz") as tar:
        tar.add(ORIGIN, ".", filter=lambda it: None if Path(it.name).name in LEFT_OUT else it)
    shutil.rmtree(ORIGIN)
