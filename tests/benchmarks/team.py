"""Twelve independent tasks, by one participant and by three, with real processes and git."""

import asyncio
import subprocess
import tempfile
from pathlib import Path

from autodev import AutoDev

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


async def seconds_for(participants, folder):
    """From the end of planning to the twelfth landing."""
    project = folder / "project"
    subprocess.run(["git", "init", "-q", project], check=True)
    engine = {"provider": "command", "command": ["sh", "-c", AGENT, "agent", str(folder)]}
    team = [{"name": f"p{number}", **engine} for number in range(participants)]
    async with AutoDev.open(folder / "home", env={"HOME": str(folder)}) as dev:
        run = await dev.start(project, "Do it all.", team=team, config={"verifyCommand": "true"})
        events = [event async for event in run.events()]
    planned = next(event for event in events if event.event == "turn.ended")
    landings = [event for event in events if event.event == "car.landed"]
    assert len(landings) == TASKS
    return (landings[-1].at - planned.at).total_seconds()


def measure(participants):
    with tempfile.TemporaryDirectory() as folder:
        return asyncio.run(seconds_for(participants, Path(folder)))


if __name__ == "__main__":
    one, three = measure(1), measure(3)
    print(f"{TASKS} tasks of {TURN_S} s: {one:.1f} s alone, {three:.1f} s for three")
    print(f"  {one / three:.2f} times as fast")
