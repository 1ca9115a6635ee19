"""`kill -9` of a real server, with real agents and real git."""

import json
import os
import random
import signal
import subprocess
import time

import psutil
import pytest

from tests.user import AUTODEV, DONE, FOREVER, eventually, is_gone

pytestmark = pytest.mark.slow

# Every process of a turn or check holds a lock on its worktree, the daemon included. A second
# occupant could not take it.
OCCUPY = """
exec 9> "$NOTES/tree$AUTODEV_SLOT.lock"
flock --nonblock 9 || echo "$AUTODEV_SLOT" >> "$NOTES/crowded"
setsid sleep 600 &
echo $$ $! >> "$NOTES/pids"
"""
WORK = f"""{OCCUPY}
turn=$(cat "$who.count")
echo $turn > piece$turn && echo piece$turn >> "$NOTES/pieces"
autodev tool post "{{\\"kind\\": \\"note\\", \\"text\\": \\"post $turn.\\"}}" &&
    echo "post $turn." >> "$NOTES/acknowledged"
echo '{{"usage": {{"usd": 1}}}}'
sleep 0.1
if [ -e "$NOTES/enough" ]; then {DONE}; fi
"""


def kill_server(autodev):
    pid = eventually(autodev.server).pid
    os.kill(pid, signal.SIGKILL)
    eventually(lambda: is_gone(pid))


@pytest.mark.parametrize("kills", [4, pytest.param(50, marks=pytest.mark.soak)])
def test_a_run_comes_through_kills_at_random_moments(kills, autodev, agents, project, git):
    notes, dice = agents.notes, random.Random(kills)
    agents.join(
        project, dev=[WORK], auditor=[f"""{OCCUPY} autodev tool verdict '{{"met": true}}'"""]
    )
    autodev.configure(verifyCommand=f'NOTES="{notes}"{OCCUPY}sleep 0.1', maxIterations=10_000)
    autodev("start", "work", "--detach")
    acknowledged = []
    for number in range(kills):
        saying = autodev.begin("say", f"message {number}.")
        time.sleep(dice.uniform(0, 1.2))  # the moment of the kill, not a wait for anything
        kill_server(autodev)
        if saying.wait() == 0:
            acknowledged.append(f"message {number}.")
        autodev("server", "start")
    (notes / "enough").touch()
    events = autodev.events(follow=True)

    status = autodev.status()
    assert status["state"] == "completed"
    assert not (notes / "crowded").exists()
    assert all(map(is_gone, map(int, (notes / "pids").read_text().split())))
    posts = [event["text"] for event in events if event["event"] == "post.added"]
    acknowledged += (notes / "acknowledged").read_text().splitlines()
    assert [text for text in acknowledged if posts.count(text) != 1] == []
    landed = [event["commit"] for event in events if event["event"] == "car.landed"]
    assert landed == git(project, "rev-list", "--reverse", "main..autodev/r1").split()
    on_branch = git(project, "ls-tree", "--name-only", "autodev/r1").split()
    assert set((notes / "pieces").read_text().split()) <= set(on_branch)
    ended = [event for event in events if event["event"] == "turn.ended"]
    assert len(ended) == sum(event["event"] == "turn.started" for event in events)
    assert status["spendUsd"] == sum(event["usd"] or 0 for event in ended) >= status["iterations"]
    outcomes = [event["outcome"] for event in ended]
    assert set(outcomes) <= {"ok", "interrupted"}
    print(f"{len(ended)} turns, {outcomes.count('interrupted')} interrupted, {len(landed)} landed,")
    print(f"{len(acknowledged)} acknowledged posts and messages")


def test_nothing_outlives_a_killed_server_and_the_run_goes_on_with_its_spend(
    autodev, agents, project
):
    spend = """echo '{"usage": {"usd": 9}}'"""
    stubborn = f"trap '' INT TERM; {OCCUPY}{FOREVER}"
    agents.join(project, dev=[f"touch a; {spend}", stubborn, f"touch b; {spend}"])
    autodev.configure(maxSpendUsd=10)
    autodev("start", "work", "--detach")
    agents.note("waiting")
    kill_server(autodev)
    eventually(lambda: all(map(is_gone, map(int, agents.note("pids").split()))))
    autodev.events(follow=True)
    status = autodev.status()
    assert (status["reason"], status["spendUsd"], status["unknownTurns"]) == ("spend", 18, 1)


def test_the_next_agent_waits_until_a_stubborn_one_is_gone(autodev, agents, project):
    agents.join(project, dev=[f"trap '' INT TERM; {OCCUPY}{FOREVER}", f"{OCCUPY}{DONE}"])
    following = autodev.begin("start", "work")
    agents.note("waiting")
    next(line for line in following.stdout if "turn 1 on" in line)
    kill_server(autodev)
    assert following.wait() == 0  # it started a server again, and followed the run to its end
    assert not (agents.notes / "crowded").exists()


def test_a_server_that_is_stopped_on_purpose_is_not_started_again_by_a_follower(
    autodev, agents, project
):
    agents.join(project, dev=[FOREVER, DONE])
    following = autodev.begin("start", "work")
    agent = int(agents.note("waiting"))
    next(line for line in following.stdout if "turn 1 on" in line)
    autodev("server", "stop")
    assert (following.wait(), is_gone(agent), autodev.server()) == (1, True, None)
    autodev("start")


def test_commands_that_start_the_server_at_once_share_one(autodev, project, env):
    command = [*AUTODEV, "server", "start"]
    starts = [subprocess.Popen(command, env=env, stdout=subprocess.PIPE) for _ in range(4)]
    said = {start.communicate()[0] for start in starts}
    assert [start.returncode for start in starts] == [0] * 4
    servers = [
        process.pid
        for process in psutil.process_iter(["cmdline"])
        if (process.info["cmdline"] or [])[-2:] == ["autodev.server", env["AUTODEV_HOME"]]
    ]
    assert servers == [autodev.server().pid]
    assert len(said) == 1 and str(autodev.server().pid).encode() in said.pop()
    assert json.loads(autodev("server", "status", "--json").stdout)["running"]
