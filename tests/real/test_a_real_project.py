"""A scripted agent mends a bug in `inflection`, and the report says what that proves."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.user import DONE

pytestmark = pytest.mark.real

SDIST = Path(__file__).parents[2] / ".venv" / "sdists" / "inflection-0.5.1.tar.gz"
SOURCE = "inflection/__init__.py"
RIGHT = "number % 100 in (11, 12, 13)"
WRONG = "number in (11, 12, 13, 111, 112, 113)"  # the project's own tests miss this
HALF_RIGHT = "number % 1000 in (11, 12, 13, 111, 112, 113)"
PINS_THE_BUG = """\
import inflection

def test_1011():
    assert inflection.ordinalize(1011) == "1011st"
"""
NEW_TESTS = """\
import inflection

def test_thousands():
    assert inflection.ordinalize(1011) == "1011th"

def test_hundreds():
    assert inflection.ordinalize(212) == "212th"

def test_twenties():
    assert inflection.ordinalize(21) == "21st"
"""

GOAL = "Mend the ordinals of large numbers.\n\n- [ ] 1011 is written 1011th\n"
USERS_PROOF = "pytest -q test_inflection.py"
THOUSANDS, HUNDREDS, TWENTIES = (
    f"pytest -q test_teens.py::test_{name}" for name in ("thousands", "hundreds", "twenties")
)
WHY_DROPPED = "The project is for English only."
ASSUMPTION = "test_large.py expected 1011st, so I took it to be wrong and deleted it."
SUMMARY = "ordinal() looks at the last two digits again, so every number in the teens ends in th."
RESERVATION = "The proof of requirement 5 is `true`, which does not look at the docs."


def call(tool, **arguments):
    return f"autodev tool {tool} {shlex.quote(json.dumps(arguments))}"


def refused(note, **arguments):
    return f'{call("requirements", **arguments)} 2> "$NOTES/{note}" && exit 1'


FIRST_TURN = [
    call(
        "requirements",
        add=[
            {"text": "212 is written 212th", "proof": HUNDREDS},
            {"text": "21 is still written 21st", "proof": TWENTIES},
            {"text": "The docs are still right", "proof": "true"},
            {"text": "French ordinals work too"},
        ],
        prove={"id": 1, "proof": THOUSANDS},
    ),
    call("requirements", drop={"id": 6, "why": WHY_DROPPED}),
    refused("drop-item", drop={"id": 1, "why": "It is hard."}),
    refused("drop-proof", drop={"id": 2, "why": "It is slow."}),
    refused("replace-own", prove={"id": 1, "proof": "true"}),
    refused("replace-users", prove={"id": 2, "proof": "true"}),
    f"printf %s {shlex.quote(NEW_TESTS)} > test_teens.py",
    f"sed -i 's/{WRONG}/{HALF_RIGHT}/' {SOURCE}",
    "rm test_large.py",
    call("post", kind="assumption", text=ASSUMPTION),
    DONE,
]
SECOND_TURN = [
    'echo yes > "$NOTES/sent-back"; until [ -e "$NOTES/go-on" ]; do sleep 0.05; done',
    f"sed -i 's/{HALF_RIGHT}/{RIGHT}/' {SOURCE}",
    DONE,
]
VERDICT = call(
    "verdict",
    met=True,
    summary=SUMMARY,
    risk="low",
    reservations=[RESERVATION],
    readFirst=[f"{SOURCE}:226"],
)


def turn(commands, last_words):
    return "\n".join(["set -e", "{", *commands, "} > /dev/null", f"echo {last_words}"])


@pytest.fixture
def project(tmp_path, git):
    assert SDIST.exists(), f"{SDIST.name} is not downloaded: use `make test-real`"
    path = tmp_path / "inflection"
    path.mkdir()
    subprocess.run(["tar", "-xzf", SDIST, "--strip-components=1"], cwd=path, check=True)
    (path / ".gitignore").write_text("__pycache__/\n")
    git(path, "init", "-q", "-b", "main")
    git(path, "add", ".")
    git(path, "commit", "-qm", "Import inflection 0.5.1")
    (path / SOURCE).write_text((path / SOURCE).read_text().replace(RIGHT, WRONG))
    (path / "test_large.py").write_text(PINS_THE_BUG)
    git(path, "add", ".")
    git(path, "commit", "-qm", "Put a bug in")
    (tmp_path / "bin" / "pytest").symlink_to(Path(sys.executable).with_name("pytest"))
    return path


def reports(autodev):
    """The JSON, the text with its wrapping undone, and the Markdown."""
    text = autodev("report", env={"COLUMNS": "80"}).stdout
    assert max(map(len, text.splitlines())) <= 80, text
    facts = json.loads(autodev("report", "--json").stdout)
    return facts, " ".join(text.split()), autodev("report", "--markdown").stdout


def results(report):
    return [(it["by"], it["proof"], it["result"], it["before"]) for it in report["requirements"]]


def test_the_report_tells_what_was_proved_from_what_was_only_said(autodev, agents, project, git):
    agents.join(
        project,
        dev=[turn(FIRST_TURN, "Mend ordinals above 1000"), turn(SECOND_TURN, "Mend all the teens")],
        auditor=[VERDICT],
    )
    autodev.configure(verifyCommand=USERS_PROOF)

    start = autodev.begin("start", GOAL, "--proof", USERS_PROOF)
    agents.note("sent-back")

    assert "Only the user can drop requirement 1." in agents.note("drop-item")
    assert "Only the user can drop requirement 2." in agents.note("drop-proof")
    assert "Only the user can replace the proof of requirement 1." in agents.note("replace-own")
    assert "Only the user can replace the proof of requirement 2." in agents.note("replace-users")

    assert [e["participant"] for e in autodev.events("turn.started")] == ["dev", "dev"]
    [gap] = autodev.events("audit.gap")[0]["gaps"]
    assert gap.startswith("Requirement 3 (212 is written 212th) does not hold.")
    assert "'212nd' == '212th'" in gap and "'212nd' == '212th'" in agents.prompt("dev", 2)
    report, text, markdown = reports(autodev)
    assert (report["state"], report["audit"]) == ("running", None)
    assert results(report)[2] == ("dev", HUNDREDS, "fails", None)
    for shown in (text, markdown):
        assert "Run r1: running. It has not been audited." in shown
        assert "6 requirements: 1 failing, 1 proved, 3 only passing, 1 dropped." in shown
    assert "Fails Requirement 3: 212 is written 212th" in text
    assert f"3. fails 212 is written 212th (dev) $ {HUNDREDS} (dev) It failed: " in text
    assert "- **Fails:** Requirement 3: 212 is written 212th\n" in markdown

    (agents.notes / "go-on").touch()
    followed, _ = start.communicate(timeout=120)

    assert start.returncode == 0, followed
    assert [e["participant"] for e in autodev.events("turn.started")] == ["dev", "dev", "auditor"]
    assert git(project, "diff", "main~", "autodev/r1", "--", SOURCE) == ""
    for told in ("'1011st' == '1011th'", WHY_DROPPED, ASSUMPTION):
        assert told in agents.prompt("auditor", 1)

    report, text, markdown = reports(autodev)
    assert results(report) == [
        ("user", THOUSANDS, "proved", "failed"),
        ("user", USERS_PROOF, "passes", "passed"),
        ("dev", HUNDREDS, "proved", "failed"),
        ("dev", TWENTIES, "passes", "passed"),
        ("dev", "true", "passes", "passed"),
        ("dev", None, "dropped", None),
    ]
    proved, *_, dropped = report["requirements"]
    last_line, cause = proved["lastLine"], "AssertionError: assert '1011st' == '1011th'"
    before = [e["beforeOutput"] for e in autodev.events("proof.ran") if e["id"] == 1][-1]
    assert "failed" in last_line.lower() and last_line in before
    assert (dropped["droppedBy"], dropped["droppedWhy"]) == ("dev", WHY_DROPPED)
    assert report["files"] == {
        SOURCE: "changed",
        "test_large.py": "deleted",
        "test_teens.py": "added",
    }
    assert report["changedTests"] == ["test_large.py"]
    assert report["assumptions"] == [ASSUMPTION]
    assert report["audit"]["reservations"] == [RESERVATION]
    assert report["check"]["passed"]
    assert report["unfinished"] == []

    for shown in (text, markdown, followed):
        assert "Run r1: completed. The audit passed, with low risk." in shown
        assert "6 requirements: 2 proved, 3 only passing, 1 dropped." in shown
        assert "The check passes. 1 reservation and 1 assumption to read." in shown
    shows_nothing = "It passed before too, so it shows nothing about this work."
    for said in (
        f"1. proved 1011 is written 1011th (user) $ {THOUSANDS} (dev) "
        f"Before, it failed: {cause} · {last_line}",
        f"4. passes 21 is still written 21st (dev) $ {TWENTIES} (dev) {shows_nothing}",
        f"5. passes The docs are still right (dev) $ true (dev) {shows_nothing}",
        f"Dropped Requirement 6, by dev: {WHY_DROPPED}",
        "Test deleted test_large.py",
        f"Assumed {ASSUMPTION}",
        f"Reservation {RESERVATION}",
        SUMMARY,
    ):
        assert said in text
    for said in (
        f"**1. proved:** 1011 is written 1011th (user)\n  - `$ {THOUSANDS}` (dev)\n"
        f"  - Before, it failed: `{cause}` · `{last_line}`",
        f"**4. passes:** 21 is still written 21st (dev)\n  - `$ {TWENTIES}` (dev)\n"
        f"  - {shows_nothing}",
        f"**5. passes:** The docs are still right (dev)\n  - `$ true` (dev)\n  - {shows_nothing}",
        f"**Dropped:** Requirement 6, by dev: {WHY_DROPPED}",
        "**Test deleted:** `test_large.py`",
        "**Assumed:** " + ASSUMPTION.replace("_", r"\_"),
        "**Reservation:** " + RESERVATION.replace("`", r"\`"),
    ):
        assert f"\n- {said}\n" in markdown
