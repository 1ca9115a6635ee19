"""Requirements and proofs in the real actors, on virtual time."""

import pytest

from tests.runs.nights import at, ending, minutes, night, step, turns


def results(n):
    return [it.result for it in n.report.requirements]


def require(pieces):
    return step("require", pieces=pieces)


def test_a_proof_is_proved_only_if_it_failed_before():
    n = night(require(1), require(0), "done")
    assert ending(n) == ("completed", None) and results(n) == ["proved", "passes"]
    assert [it.last_line for it in n.report.requirements] == ["There is not enough work.", None]


def test_a_failing_proof_goes_back_with_its_output_and_no_audit_turn():
    n = night(require(2), step("done", 10))
    assert minutes(n, "audit.gap") == [10] and turns(n, "auditor") == [(20, "claude")]
    assert "There is not enough work." in n.named("post.added", kind="gap", to="dev")[0]["text"]
    assert [e["result"] for e in n.named("proof.ran")] == ["fails", "proved"]


def test_only_the_first_failure_of_each_proof_is_free():
    n = night(require(9), step("done", 10), config={"maxAcceptChecks": 1})
    assert ending(n) == ("paused", "audit") and minutes(n, "audit.gap") == [10, 20, 30]
    assert results(n) == ["fails"] and n.report.audit is None
    assert n.report.outcome == "Run r1: paused (audit). It has not been audited."


def test_a_pass_on_an_earlier_commit_is_not_shown_as_a_pass():
    script = require(1), "done", step("work", 10), step("work", 60)
    n = night(*script, user=[at(5, "say"), at(20, "pause")])
    assert results(n) == ["open"] and n.report.audit.met and not n.report.audit.current
    assert n.report.outcome == "Run r1: paused (user). Its latest work has not been audited."


@pytest.mark.parametrize("minute", [12, 17], ids=["during the check", "during the audit"])
def test_a_requirement_that_the_user_adds_late_is_proved_before_the_run_completes(minute):
    n = night(
        step("done", 10),
        checkMinutes=5,
        auditor=[step("met", 10)],
        user=[at(minute, "require", pieces=3)],
    )
    assert ending(n) == ("completed", None) and results(n) == ["proved"] and n.status.landed == 3


def test_giving_the_same_requirement_again_does_not_void_a_claim():
    n = night(
        step("done", 10), user=[at(0, "require"), at(25, "require")], auditor=[step("met", 10)]
    )
    assert results(n) == ["proved"] and len(turns(n, "auditor")) == 1


def test_a_requirement_that_the_user_drops_holds_nothing_up():
    n = night(require(99), step("done", 10), user=[at(15, "drop")])
    assert ending(n) == ("completed", None) and results(n) == ["dropped"]
    assert n.report.requirements[0].dropped_by == "user"


def test_changing_the_list_resumes_nothing_and_a_stopped_run_refuses():
    n = night(
        step("work", 9), user=[at(1, "pause"), at(2, "require"), at(3, "stop"), at(4, "drop")]
    )
    assert not n.named("run.resumed") and results(n) == ["open"]
    assert "has stopped" in n.refusals[0][1]


@pytest.mark.parametrize("commit", range(1, 9))
def test_proofs_survive_a_kill_and_are_recorded_once(commit):
    kill = at(12, "kill", atCommit=commit, commitLost=commit % 2 == 0)
    n = night(require(1), step("done", 10), checkMinutes=5, user=[kill, at(17, "kill")])
    assert ending(n) == ("completed", None) and len(n.named("proof.ran")) == 1


def test_the_notification_and_the_morning_list_lead_with_the_reports_first_lines():
    config = {"notify.url": "http://127.0.0.1/topic"}
    user = [at(0, "auto on"), at(60, "auto off")]
    n = night(require(1), step("done", 10), config=config, user=user)
    assert n.notifications[-1].message.split("\n")[:3] == [
        "Run r1: completed. The audit passed.",
        "1 requirement: 1 proved.",
        "The check passes.",
    ]
    assert n.morning.runs[0].report == n.report


def test_a_failing_or_missing_check_is_never_shown_as_a_pass():
    slow = night("done", checkMinutes=500, hours=30, config={"maxAcceptChecks": 1})
    assert not slow.report.check.passed
    assert night("done", config={"verifyCommand": None}).report.check is None
