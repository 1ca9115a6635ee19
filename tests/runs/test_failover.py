from itertools import accumulate, pairwise

from tests.runs.nights import CLAUDE_THEN_CODEX, at, ending, minutes, night, step, turns

FIVE_SECONDS = 0.083


def test_a_limit_sends_the_turn_down_the_chain_and_the_first_engine_returns_after_its_reset():
    n = night(
        step("limit", resetMin=25),
        "done",
        team=CLAUDE_THEN_CODEX,
        engines={"codex": [step("work", 10)]},
    )
    assert turns(n) == [(0, "claude"), (0, "codex"), (10, "codex"), (20, "codex"), (30, "claude")]
    assert n.named("turn.ended")[0]["resetsAt"] == "2030-01-01T22:25:00Z"


def test_with_every_engine_limited_the_run_waits_for_the_first_back_at_no_cost():
    n = night(
        step("limit", resetMin=50),
        team=CLAUDE_THEN_CODEX,
        engines={"codex": [step("limit", resetMin=30), step("done", 5)]},
        config={"maxRuntimeMin": 10, "maxIterations": 1},
    )
    assert turns(n)[-1] == (30 + FIVE_SECONDS, "codex")
    assert (n.status.state, n.status.iterations, n.status.runtime_min) == ("completed", 1, 5)


def test_a_waiting_run_says_when_the_engine_is_due_back():
    n = night(step("limit", resetMin=300), hours=2.5)
    assert ending(n) == ("waiting", "limit")
    assert n.status.until.isoformat() == "2030-01-02T03:00:05+00:00"


def test_a_distant_reset_is_tried_hourly_and_announced_once():
    n = night(step("limit", resetMin=200), "done")
    assert [minute for minute, _ in turns(n)] == [0, 60, 120, 180, 200 + FIVE_SECONDS]
    assert (minutes(n, "engine.limited"), minutes(n, "engine.back")) == ([0], [200.083])


def test_an_engine_still_refused_at_its_reset_gets_its_new_time():
    n = night(step("limit", resetMin=10), step("limit", resetMin=20), "done")
    assert [minute for minute, _ in turns(n)] == [0, 10.083, 30.167]


def test_a_reset_that_is_always_now_is_backed_off_from():
    n = night(step("limit", resetMin=0), hours=4)
    starts = [minute for minute, _ in turns(n)]
    assert [round(b - a) for a, b in pairwise(starts)] == [0, 1, 2, 4, 8, 16, 32, 60, 60]
    assert ending(n) == ("waiting", "limit")


def test_one_refusal_tells_every_participant_on_the_account():
    team = [
        {"name": name, "provider": "claude", "model": name, "failover": [{"provider": "codex"}]}
        for name in ("a", "b", "c")
    ]
    n = night(
        step("work", 5),
        team=team,
        engines={
            "claude:a": [step("plan", tasks=9), step("limit", 1, resetMin=50, modelOnly=False)],
            "codex": [step("work", 5)],
        },
        hours=0.5,
    )
    assert len(n.named("turn.ended", outcome="limited")) == 1
    assert {e["participant"] for e in n.named("turn.started", provider="codex")} == {"a", "b", "c"}


def test_a_limit_on_one_model_leaves_the_others():
    chain = {"model": "opus", "failover": [{"provider": "claude", "model": "sonnet"}]}
    n = night(
        "done",
        team=[{"name": "dev", "provider": "claude", **chain}],
        engines={"claude:opus": [step("limit", resetMin=500)]},
    )
    assert turns(n) == [(0, "claude:opus"), (0, "claude:sonnet")]


def test_a_participant_that_waits_does_not_hold_up_one_that_has_an_engine():
    n = night(
        step("plan", tasks=3),
        step("limit", resetMin=500),
        team=[{"name": "a", "provider": "claude"}, {"name": "b", "provider": "codex"}],
        engines={"codex": [step("work", 10)]},
        hours=0.9,
    )
    assert minutes(n, "task.finished", participant="b") == [10, 20, 30]
    assert ending(n) == ("waiting", "limit")


def test_failures_follow_the_schedule_and_the_twelfth_pauses():
    n = night("crash")
    waits = (0, 0, 1, 2, 4, 8, 15, 30, 60, 60, 60, 60)
    assert [minute for minute, _ in turns(n)] == list(accumulate(waits))
    assert (ending(n), minutes(n, "run.paused")) == (("paused", "retries"), [300])
    assert n.status.iterations == 0


def test_a_limit_with_no_readable_reset_follows_the_same_schedule():
    assert minutes(night("limit"), "run.paused", reason="retries") == [300]


def test_a_limit_with_no_readable_reset_fails_over_at_once():
    n = night("limit", team=CLAUDE_THEN_CODEX, engines={"codex": ["done"]})
    assert turns(n) == [(0, "claude"), (0, "codex")]


def test_a_good_turn_clears_the_count_of_failures():
    n = night(step("crash", times=11), "work", step("crash", times=11), "done")
    assert ending(n) == ("completed", None)


def test_an_engine_that_fails_twice_goes_to_the_back_for_an_hour():
    n = night(
        step("crash", times=2),
        "done",
        team=CLAUDE_THEN_CODEX,
        engines={"codex": [step("work", 30)]},
    )
    assert turns(n) == [(0, "claude"), (0, "claude"), (1, "codex"), (31, "codex"), (61, "claude")]


def test_a_retry_never_waits_past_the_return_of_a_limited_engine():
    n = night(
        step("limit", resetMin=40), "done", team=CLAUDE_THEN_CODEX, engines={"codex": ["crash"]}
    )
    assert turns(n)[-2:] == [(30, "codex"), (40 + FIVE_SECONDS, "claude")]


def test_an_unusable_engine_is_left_at_once_reported_once_and_tried_hourly():
    n = night(
        step("auth", times=2), "done", team=CLAUDE_THEN_CODEX, engines={"codex": [step("work", 30)]}
    )
    assert minutes(n, "turn.started", provider="claude", role="participant") == [0, 60, 120]
    assert (minutes(n, "engine.unusable"), minutes(n, "engine.back")) == ([0], [120])
    assert n.status.warnings == ()


def test_an_expired_login_is_in_the_status_and_is_notified_at_once():
    n = night(
        "auth", team=CLAUDE_THEN_CODEX, config={"notify.url": "http://127.0.0.1/t"}, hours=0.1
    )
    assert n.status.warnings == ("claude is unusable: It is logged out.",)
    assert minutes(n, "notify.sent", kind="needs-you") == [0]


def test_a_chain_of_unusable_engines_pauses_at_once_and_a_resume_tries_at_once():
    scenario = {"team": CLAUDE_THEN_CODEX, "engines": {"codex": ["auth"]}}
    paused = night("auth", "done", **scenario)
    assert (ending(paused), minutes(paused, "run.paused")) == (("paused", "engines"), [0])
    assert "claude is unusable: It is logged out." in paused.status.detail
    assert minutes(night("auth", "done", user=[at(5, "start")], **scenario), "run.completed") == [5]


def test_a_silent_turn_stalls_at_ten_minutes_and_is_retried_at_twenty():
    n = night("hang", "done")
    assert minutes(n, "turn.stalled") == [10]
    assert minutes(n, "turn.ended", outcome="failed") == minutes(n, "run.completed") == [20]


def test_an_open_tool_call_is_not_silence_but_the_turn_timeout_still_holds():
    n = night(step("work", 100, usd=10), "done", config={"turnTimeoutMin": 45})
    assert (minutes(n, "turn.stalled"), minutes(n, "turn.ended", outcome="failed")) == ([], [45])
    assert n.status.spend_usd == 4.5


def test_sleep_in_mid_turn_counts_toward_no_timeout():
    n = night(step("done", 30), user=[at(10, "sleep", minutes=300)], config={"maxRuntimeMin": 40})
    assert (minutes(n, "run.completed"), n.status.runtime_min) == ([330], 30)


def test_work_resumes_within_thirty_seconds_of_waking_past_a_reset():
    n = night(step("limit", resetMin=50), "done", user=[at(10.1, "sleep", minutes=200)])
    assert 210.1 < turns(n)[-1][0] <= 210.6
