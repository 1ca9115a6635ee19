"""The server while every run waits.

Three runs have each landed a turn and then hit a usage limit, and auto mode is on. The server's
CPU time is read over a minute, and then its resident memory.
"""

import time

import psutil

from tests.benchmarks.figures import Figure
from tests.benchmarks.serving import serving
from tests.user import eventually

WATCHED_S = 60
AGENT = """
[ -e work ] || exec touch work
echo "You have hit your usage limit. Try again in 3 hours." >&2; exit 1
"""


def measure():
    with serving() as server:
        for name in ("one", "two", "three"):
            server.start(name, f"{AGENT} # {name}")
        server.client.send("autoon")
        eventually(lambda: all(run["reason"] == "limit" for run in server.client.send("overview")))
        process = psutil.Process(server.client.home.find_server().pid)
        time.sleep(1)
        before = sum(process.cpu_times()[:2])
        time.sleep(WATCHED_S)
        used_s, memory = sum(process.cpu_times()[:2]) - before, process.memory_info().rss
    detail = f"{used_s * 1000:.0f} ms in {WATCHED_S} s, counted in ticks of 10 ms"
    yield Figure("CPU, of one core", used_s / WATCHED_S * 100, "%", ("under", 0.1), detail)
    yield Figure("Resident memory", memory / 1e6, "MB", ("under", 60))
