from tests.runs.nights import CLAUDE_THEN_CODEX, at, ending, minutes, night, step, turns


def names(n):
    wanted = ("car.landed", "car.returned", "audit.gap", "audit.passed", "run.completed")
    return [event["event"] for event in n.named(*wanted)]


def test_a_claim_waits_for_its_car_and_a_gap_goes_back_as_a_post():
    n = night("done", auditor=["gap", "met"], checkMinutes=5)
    assert names(n) == ["car.landed", "audit.gap", "car.landed", "audit.passed", "run.completed"]
    (post,) = n.named("post.added", kind="gap")
    assert (post["to"], "Something is missing." in post["text"]) == ("dev", True)


def test_the_auditor_is_on_another_provider_if_any_chain_has_one():
    assert turns(night("done", team=CLAUDE_THEN_CODEX), "auditor") == [(0, "codex")]
    assert turns(night("done"), "auditor") == [(0, "claude")]


def test_the_auditor_fails_over_too():
    outage = {"engine": "codex", "do": "limit", "atMin": 0, "minutes": 300}
    n = night("done", team=CLAUDE_THEN_CODEX, outages=[outage])
    assert turns(n, "auditor") == [(0, "codex"), (0, "claude")]


def test_no_verdict_is_a_failed_turn_never_a_pass():
    n = night("done", auditor=["nothing"])
    assert len(n.named("turn.ended", role="auditor", outcome="failed")) == 12
    assert (ending(n), names(n)) == (("paused", "retries"), ["car.landed"])


def test_the_run_pauses_when_gaps_outnumber_the_limit_and_a_message_clears_the_count():
    n = night(step("done", 1), auditor=["gap"], config={"maxAcceptChecks": 2}, user=[at(9, "say")])
    assert minutes(n, "run.paused", reason="audit") == [3, 12]


def test_work_that_fails_the_check_stays_with_its_author_who_gets_the_output():
    n = night("break", "done")
    assert names(n) == ["car.returned", "car.landed", "audit.passed", "run.completed"]
    assert "There is a bug." in n.named("post.added", kind="returned", to="dev")[0]["text"]


def test_a_claim_over_a_teammates_returned_work_is_a_gap_with_no_audit_turn():
    n = night(
        step("plan", tasks=1),
        step("done", 1),
        team=[{"name": "a", "provider": "claude"}, {"name": "b", "provider": "codex"}],
        engines={"codex": ["break"]},
        hours=0.02,
    )
    assert n.named("audit.gap")[0]["gaps"] == ["b has work that was returned and has not landed."]
    assert turns(n, "auditor") == []


def test_a_message_during_the_audit_is_read_before_the_run_completes():
    n = night("done", auditor=[step("met", 10)], user=[at(5, "say")])
    assert (minutes(n, "audit.passed"), minutes(n, "run.completed")) == ([10, 20], [20])


def test_a_pause_interrupts_the_audit_and_a_resume_repeats_it():
    n = night("done", auditor=[step("met", 10)], user=[at(5, "pause"), at(30, "start")])
    assert (turns(n), minutes(n, "run.completed")) == ([(0, "claude")], [40])


def test_with_no_check_work_lands_unchecked_and_is_not_stuck():
    n = night(step("work", times=15), "done", config={"verifyCommand": None})
    assert (n.status.state, n.status.landed, n.status.unchecked) == ("completed", 16, 16)
