"""Twelve independent tasks, by one participant and by three, with real processes and git."""

import asyncio
import subprocess

from autodev import AutoDev
from tests.benchmarks.figures import Figure, scratch

TASKS = 12
TURN_S = 4
TITLES = ", ".join(['{"title": "A task"}'] * TASKS)

AGENT = f"""
cat > /dev/null
if [ "$AUTODEV_ROLE" = auditor ]; then exec autodev tool verdict '{{"met": true}}'; fi
if mkdir "$1/planned" 2> /dev/null; then exec autodev tool tasks '{{"add": [{TITLES}]}}'; fi
for task in $(seq {TASKS}); do
    if mkdir "$1/task$task" 2> /dev/null; then
        autodev tool tasks "{{\\"claim\\": $task}}" > /dev/null
        sleep {TURN_S}
        echo $task > file$task
        autodev tool tasks "{{\\"finish\\": $task}}" > /dev/null
        exec echo "Do task $task"
    fi
done
autodev tool post '{{"kind": "done", "text": "All done."}}'
"""


async def seconds_for(participants, folder, env):
    """From the end of planning to the twelfth landing."""
    project = folder / "project"
    subprocess.run(["git", "init", "-q", project], check=True)
    engine = {"provider": "command", "command": ["sh", "-c", AGENT, "agent", str(folder)]}
    team = [{"name": f"p{number}", **engine} for number in range(participants)]
    async with AutoDev.open(folder / "home", env=env) as dev:
        run = await dev.start(project, "Do it all.", team=team, config={"verifyCommand": "true"})
        events = [event async for event in run.events()]
    planned = next(event for event in events if event.event == "turn.ended")
    landings = [event for event in events if event.event == "car.landed"]
    assert len(landings) == TASKS
    return (landings[-1].at - planned.at).total_seconds()


def seconds(participants):
    with scratch() as (folder, env):
        return asyncio.run(seconds_for(participants, folder, env))


def measure():
    one, three = seconds(1), seconds(3)
    yield Figure("Three against one", one / three, "x", detail=f"{three:.1f} s against {one:.1f} s")
