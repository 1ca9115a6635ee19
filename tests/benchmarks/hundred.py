"""100 projects at once, each with two working turns, a claim and an audit by a subprocess.

`status` is timed all through, as the command and as the bare request, against the same with the
same server idle afterwards. Each figure is a ratio of medians.
"""

import statistics
import time
from concurrent.futures import ThreadPoolExecutor

from tests.benchmarks.commands import AUTODEV, seconds
from tests.benchmarks.figures import Figure
from tests.benchmarks.serving import serving
from tests.user import DONE, MET

PROJECTS = 100
AGENT = f"""
cat > /dev/null; sleep 1
[ "$AUTODEV_ROLE" = auditor ] && exec {MET}
[ -e one ] || exec touch one
touch two; {DONE}
"""


def sample(server):
    project, began = server.folder / "p0", time.perf_counter()
    server.client.send("latest", project=str(project))
    request_s = time.perf_counter() - began
    return seconds([AUTODEV, "status"], cwd=project, env=server.env), request_s


def measure():
    with serving() as server:
        drafts = [server.draft(f"p{number}", AGENT) for number in range(PROJECTS)]
        began, busy = time.perf_counter(), []
        with ThreadPoolExecutor(PROJECTS) as pool:
            list(pool.map(lambda draft: server.client.send("begin", draft=draft), drafts))
        while "running" in (states := [run["state"] for run in server.client.send("overview")]):
            busy.append(sample(server))
            time.sleep(0.5)
        took_s = time.perf_counter() - began
        idle = [sample(server) for _ in range(21)]
    yield Figure(
        "Completed", states.count("completed"), "", ("at least", PROJECTS), f"in {took_s:.0f} s"
    )
    for place, (what, goal) in enumerate(
        [("autodev status", ("at most", 5)), ("Its request alone", None)]
    ):
        loaded, calm = (statistics.median(it[place] for it in each) for each in (busy, idle))
        yield Figure(
            what, loaded / calm, "x", goal, f"{loaded * 1000:.0f} ms against {calm * 1000:.1f} ms"
        )
