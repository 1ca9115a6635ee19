import pytest

from autodev import BadInput
from autodev.runs.file_kinds import affects_the_check, is_build_file, is_test
from autodev.runs.requirements.goal import first_requirements

GOAL = """\
Mend the parser.

- [ ] Rejects an empty name
- [x] Already done
* [ ]   Keeps `tabs`,
  over two lines
  - [ ] And what is nested
1. [ ] Numbered
- [ ]
- A plain bullet

```md
- [ ] An example
```

<!--
- [ ] A template's hint
-->
"""
LISTED = ["Rejects an empty name", "Keeps `tabs`, over two lines", "And what is nested", "Numbered"]


def texts(goal, *proofs):
    return [it.text for it in first_requirements(goal, proofs)[0]]


@pytest.mark.parametrize(
    "saved",
    [
        GOAL,
        GOAL.replace("\n", "\r\n"),
        GOAL.replace("\n", "\n    "),
        GOAL.replace("\n", "  \n"),
        GOAL.replace("[ ]", "[\u00a0]"),
        GOAL.replace("- [", "-\u00a0["),
        "\ufeff" + GOAL.partition("\n\n")[2],
    ],
)
def test_each_unticked_item_is_a_requirement_however_the_goal_was_saved(saved):
    assert texts(saved) == LISTED


@pytest.mark.parametrize(
    "goal",
    [
        "Steps:\n2. [ ] One\n3) [ ] Two",
        "- [ ] One\nKeep it small.\n- [ ] Two",
        "<list>\n- [ ] One\n\t- [ ] Two\n</list>",
        "> - [ ] One\n> - [ ] Two",
    ],
)
def test_a_list_that_is_not_quite_markdown_counts_too(goal):
    assert texts(goal) == ["One", "Two"]


def test_a_long_list_starts_with_a_warning_and_keeps_every_proof():
    goal = "".join(f"- [ ] Item {n}\n" for n in range(1, 151))
    listed, warning = first_requirements(goal, ["true", "true"])
    assert [(it.id, it.text) for it in listed[-2:]] == [(99, "Item 99"), (100, "true")]
    assert "150 unticked" in warning and "first 99" in warning
    with pytest.raises(BadInput, match="at most 100"):
        first_requirements("", [f"test {n}" for n in range(101)])


@pytest.mark.parametrize(
    "path",
    [
        *("tests/data/a.json", "test_a.py", "pkg/tests.py", "pkg/a_test.go", "conftest.py"),
        *("src/a.test.tsx", "spec/a_spec.rb", "src/__tests__/a.js", "App.Tests/A.cs", "ATest.java"),
    ],
)
def test_tests_go_with_a_proof_to_the_snapshot(path):
    assert is_test(path) and not is_build_file(path) and affects_the_check(path, "")


@pytest.mark.parametrize("path", ["latest.py", "contest/a.py", "pkg/testing.py", "testament.md"])
def test_code_does_not(path):
    assert not is_test(path)


def test_a_file_that_the_check_names_affects_it():
    assert affects_the_check("bin/all.sh", "sh bin/all.sh") and not affects_the_check(
        "l.sh", "all.sh"
    )
