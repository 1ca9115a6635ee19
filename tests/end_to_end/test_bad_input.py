import json
from datetime import UTC, datetime

import pytest

from autodev.cli.arguments import next_time
from tests.user import DONE

pytestmark = pytest.mark.slow


def test_bad_input_gets_one_sentence_and_changes_nothing(autodev, agents, project, tmp_path, git):
    def refused(*args, saying, expect=2, **options):
        done = autodev(*args, expect=expect, **options)
        assert (done.stdout, done.stderr.count("\n")) == ("", 1)
        assert saying in done.stderr

    (tmp_path / "tmp" / ".git").mkdir()
    refused("start", "work", cwd=tmp_path / "tmp", saying="git init")
    refused("start", "  ", saying="goal is empty")
    refused("start", saying="give a goal")
    refused("start", "work", "--until", "25:00", saying="like 07:30")
    refused("start", "work", saying="npm install")
    refused("config", "set", "maxSpend", "5", saying="maxSpendUsd")
    refused("team", "pin", "nobody", "--model", "m", saying="nobody")
    refused("say", "hello", saying="no run yet", expect=1)
    refused("tool", "tasks", saying="only inside a turn", expect=1)
    agents.join(project, dev=[DONE])
    refused("start", "--file", "-", input="x" * 400_001, saying="the most is 400,000")
    (project / ".autodev/team/dev.json").write_text(json.dumps({"provider": "claud"}))
    refused("start", "work", saying="use one of claude, codex, command")

    assert autodev("status", "--all", "--json").stdout == "[]\n"
    assert git(project, "branch", "--format=%(refname:short)") == "main"


def test_an_agent_may_look_at_a_group_but_not_change_anything_through_it(autodev):
    in_a_turn = {"AUTODEV_TOKEN": "dummy"}
    for line in ("memory add x", "checkpoint restore 1", "inbox done W1", "server stop"):
        assert "Only the user" in autodev(*line.split(), env=in_a_turn, expect=1).stderr
    assert "not running" in autodev("server", "status", env=in_a_turn, expect=1).stdout
    assert "Usage" in autodev("start", "--help", env=in_a_turn).stdout


@pytest.mark.parametrize(
    ("text", "expected"),
    [("7:30", "2030-01-02T07:30"), ("23:15", "2030-01-01T23:15"), ("22:00", "2030-01-02T22:00")],
)
def test_until_is_the_next_time_that_the_clock_shows_it(text, expected):
    now = datetime.fromisoformat("2030-01-01T22:00").astimezone().astimezone(UTC)
    assert next_time(text, now) == datetime.fromisoformat(expected).astimezone()
