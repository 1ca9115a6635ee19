import shutil
import threading

import psutil
import pytest

from tests.browser.site import Site
from tests.user import is_gone

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")

# The real one. It notes how it was started, needs no display even when asked for a window, and
# lets a page close that window as the user would.
NOTING = """#!/bin/sh
echo "$$ $*" >> "$0.starts"
unset DISPLAY
exec "{}" --headless "$@" --blink-settings=allowScriptsToCloseWindows=true
"""


class Chromium:
    def __init__(self, program):
        self.program = program
        self._notes = program.with_suffix(".starts")
        self._notes.touch()
        program.write_text(NOTING.format(CHROMIUM))
        program.chmod(0o755)

    def starts(self):
        return [line.split() for line in self._notes.read_text().splitlines()]

    def running(self):
        pids = [int(start[0]) for start in self.starts()]
        return [psutil.Process(pid) for pid in pids if not is_gone(pid)]


@pytest.fixture
def chromium(tmp_path, env):
    assert CHROMIUM, "These tests need Chromium on PATH."
    return Chromium(tmp_path / "bin" / "chromium")


@pytest.fixture
def site():
    with Site() as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        yield site
        site.shutdown()
