"""What `autodev demo` runs, so that a whole run can be seen without an account.

This file writes a small project with failing tests. `agent.py` is the script that stands in for
a model: it hits a limit, fails the check and fails the audit before it finishes. Start with
`cli/demo.py`, which puts the two together.
"""

import json
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

GOAL = "Make the failing tests pass, and document slugify in the README."

_SOURCE = """\
def slugify(title):
    return title
"""

_TESTS = """\
import unittest

from slug import slugify


class SlugifyTest(unittest.TestCase):
    def test_joins_words_in_lower_case(self):
        self.assertEqual(slugify("Good Night"), "good-night")

    def test_drops_punctuation(self):
        self.assertEqual(slugify("Good night, moon!"), "good-night-moon")
"""


def create_project(project: Path, env: Mapping[str, str]) -> None:
    first, second = (
        {"provider": "command", "model": name, "command": _agent(name)}
        for name in ("scripted-a", "scripted-b")
    )
    files = {
        "slug.py": _SOURCE,
        "test_slug.py": _TESTS,
        "README.md": "# slug\n",
        ".autodev/config.json": json.dumps({"verifyCommand": "python -m unittest"}),
        ".autodev/team/dev.json": json.dumps({**first, "failover": [second]}),
    }
    for name, text in files.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text)
    identity = ("-c", "user.name=Demo", "-c", "user.email=demo@example.com")
    for command in (("init", "-q"), ("add", "."), (*identity, "commit", "-qm", "Begin")):
        subprocess.run(["git", *command], cwd=project, env=env, check=True)


def _agent(name: str) -> list[str]:
    """The name makes it a different command, and so another account with limits of its own."""
    return [sys.executable, "-I", str(Path(__file__).with_name("agent.py")), name]
