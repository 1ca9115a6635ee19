"""The demo's agent: a script in place of a model. It picks its next step from the files."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from shutil import which

THINKING_S = 0.7

SOURCE, README = Path("slug.py"), Path("README.md")

FIRST_TRY = """\
def slugify(title):
    return "-".join(title.lower().split())
"""
HALF_DONE = "import re\n\n\n" + FIRST_TRY
MENDED = """\
import re


def slugify(title):
    return "-".join(re.findall(r"\\w+", title.lower()))
"""
CARELESS = MENDED.replace("title.lower()", "title")
DOCS = '# slug\n\n`slugify("Good night, moon!")` gives `good-night-moon`.\n'
REQUIREMENTS = [
    {"text": "Words are joined in lower case", "proof": "python -m unittest -k lower_case"},
    {"text": "Punctuation is dropped", "proof": "python -m unittest -k punctuation"},
]


def tool(name: str, **arguments: object) -> None:
    command = [which("autodev") or "autodev", "tool", name, json.dumps(arguments)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def audit() -> str:
    if "slugify" in README.read_text():
        tool(
            "verdict",
            met=True,
            summary="slugify now joins a title's words in lower case, and the README shows how.",
            risk="low",
            reservations=["A title with no letters gives an empty slug, which no test covers."],
            readFirst=["slug.py:5"],
        )
        return "The tests pass unchanged, and the README documents slugify."
    tool("verdict", met=False, gaps=["The README does not mention slugify."])
    return "The tests pass, but half of the goal is missing."


def work(prompt: str) -> str:
    source = SOURCE.read_text()
    if source == HALF_DONE:
        SOURCE.write_text(MENDED)
        tool("post", kind="assumption", text="Accented letters stay as they are.")
        tool("post", kind="done", text="Both tests pass.")
        return "Drop punctuation from slugs"
    if "lower" not in source and "import" not in source:
        tool("requirements", add=REQUIREMENTS)
        SOURCE.write_text(FIRST_TRY)
        return "Join a slug's words in lower case"
    if source == FIRST_TRY:
        SOURCE.write_text(HALF_DONE)
        sys.exit("You've hit your usage limit. Try again in 3 hours.")
    if "The README does not" in prompt:
        tool("requirements", add=[{"text": "The README has an example"}])
        README.write_text(DOCS)
        SOURCE.write_text(CARELESS)
        return "Document slugify, and simplify it"
    SOURCE.write_text(MENDED)
    tool("post", kind="done", text="The tests pass again, and the README has an example.")
    return "Document slugify"


if __name__ == "__main__":
    prompt = sys.stdin.buffer.read().decode()
    time.sleep(THINKING_S)
    print(json.dumps({"usage": {"usd": 0}}), flush=True)
    print(audit() if os.environ["AUTODEV_ROLE"] == "auditor" else work(prompt))
