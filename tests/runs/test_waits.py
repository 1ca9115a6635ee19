from tests.runs.nights import at, ending, minutes, night, step, turns

GATED = {"gateMode": "gated"}


def test_a_question_blocks_the_turn_at_no_cost_in_time_until_it_is_answered():
    config = {"turnTimeoutMin": 6, "maxRuntimeMin": 6}
    n = night(step("ask", 5), "done", config=config, user=[at(19, "answer", text="Left.")])
    assert (minutes(n, "run.blocked", reason="question"), minutes(n, "car.landed")[0]) == ([5], 19)
    assert (ending(n), n.status.runtime_min, minutes(n, "turn.stalled")) == (
        ("completed", None),
        5,
        [],
    )


def test_after_fifteen_minutes_it_is_a_card_and_the_answer_wakes_the_resting_agent():
    n = night("ask", "nothing", "done", user=[at(300, "answer", text="Left.")])
    assert (minutes(n, "wait.lapsed"), minutes(n, "run.blocked")) == ([15], [0, 15])
    assert [minute for minute, _ in turns(n)] == [0, 15, 300]
    assert "Left." in n.named("post.added", kind="answer", to="dev")[0]["text"]


def test_an_unanswered_confirmation_is_a_no():
    (answered,) = night("confirm", "done").named("wait.answered")
    assert (answered["min"], answered["answer"], answered["by"]) == (15, "no", "timeout")


def test_the_same_request_again_is_the_same_card_and_work_goes_on_beside_it():
    n = night(step("card", 10, times=3), "nothing", hours=2)
    assert (len(n.named("wait.opened")), n.status.landed) == (1, 3)
    assert (ending(n), n.status.waits, n.status.runtime_min) == (
        ("blocked", "question"),
        ("W1",),
        30,
    )


def test_a_pause_or_a_death_turns_a_blocking_wait_into_a_card_that_survives():
    for interruption in ([at(5, "pause"), at(6, "start")], [at(5, "kill")]):
        n = night("ask", "nothing", "done", user=[*interruption, at(50, "kill"), at(60, "answer")])
        assert (minutes(n, "wait.lapsed"), minutes(n, "run.completed")) == ([5], [60])


def test_an_answer_does_not_lift_a_pause_and_is_heard_after_it():
    n = night("card", "nothing", "done", user=[at(5, "pause"), at(6, "answer"), at(30, "start")])
    assert (minutes(n, "wait.answered"), turns(n)[-1][0]) == ([6], 30)


def test_the_first_answer_wins_and_a_wrong_one_changes_nothing():
    user = [
        *(at(1, "approve"), at(2, "approve", wait="W1"), at(3, "answer", wait="W9")),
        *(at(4, "answer", text="First."), at(5, "answer", wait="W1", text="Second.")),
    ]
    n = night("card", "nothing", step("work", 60), user=user, hours=1)
    assert [text for _, text in n.refusals] == [
        "approve: This project has no gate or proposal pending.",
        "approve: W1 is a card, which `approve` does not answer. "
        "When you have done it, run `autodev inbox done W1`.",
        "answer: There is no wait W9; `autodev inbox` lists what is open.",
        "answer: W1 was already answered: First.",
    ]
    assert minutes(n, "wait.answered") == [4]


def test_a_claim_waits_behind_a_gate_and_the_agent_acts_on_the_answer_before_the_audit():
    n = night("gate", step("done", 1), user=[at(5, "say"), at(60, "approve")])
    assert minutes(n, "run.blocked", reason="gate") == [0, 6]
    assert (turns(n)[-1][0], turns(n, "auditor")) == (60, [(61, "claude")])


def test_gated_cars_land_only_when_approved_and_a_denial_goes_back_with_its_reason():
    user = [at(10, "deny", text="Too clever."), at(20, "kill"), at(30, "approve")]
    n = night("done", config=GATED, user=user)
    assert (minutes(n, "car.returned", reason="denied"), minutes(n, "car.landed")) == ([10], [30])
    assert "Too clever." in n.named("post.added", kind="returned")[0]["text"]
    assert minutes(n, "run.completed") == [30]


def test_work_that_fails_the_check_never_reaches_a_gate():
    assert night("break", config=GATED).named("wait.opened") == []


def test_a_gated_last_iteration_is_still_audited():
    n = night("done", config={**GATED, "maxIterations": 1}, user=[at(30, "approve")])
    assert minutes(n, "run.completed") == [30]


def test_a_proposal_approved_during_the_audit_is_read_before_the_run_completes():
    user = [at(1, "say"), at(5, "approve")]
    n = night("propose", "done", auditor=[step("met", 10)], user=user)
    assert (minutes(n, "run.blocked", reason="proposal"), minutes(n, "run.completed")) == (
        [0],
        [21],
    )


def test_stopping_withdraws_what_was_open():
    n = night("card", "nothing", user=[at(5, "stop"), at(6, "answer", wait="W1")])
    assert (minutes(n, "wait.withdrawn"), n.status.waits) == ([5], ())
    assert n.refusals == [(6, "answer: W1 was already withdrawn.")]


def test_every_turn_leaves_a_checkpoint_however_it_ended_unless_they_are_off():
    steps = (step("work", 1), "break", "crash", "limit", step("work", 30), "done")
    assert len(night(*steps, user=[at(10, "kill")]).named("checkpoint.saved")) == 6
    assert night(*steps, config={"checkpoints": False}).named("checkpoint.saved") == []


def test_a_restore_takes_a_running_run_back_tells_the_team_and_can_be_undone():
    user = [at(35, "restore", checkpoint=1), at(36, "restore", checkpoint=5)]
    n = night(step("work", 10), user=user, hours=0.7)
    landed, restored = n.named("car.landed"), n.named("checkpoint.restored")
    assert [event["commit"] for event in restored] == [landed[0]["commit"], landed[2]["commit"]]
    assert (restored[0]["saved"], n.status.state) == (5, "running")
    assert len(n.named("post.added", kind="restore", to="dev")) == 2


def test_a_restore_withdraws_a_cars_gate_and_unsettles_a_completed_run():
    n = night("done", config=GATED, user=[at(5, "restore"), at(6, "approve"), at(9, "restore")])
    assert (minutes(n, "wait.withdrawn"), minutes(n, "run.completed")) == ([5], [6])
    assert ending(n) == ("paused", "user")


def test_a_denied_car_is_no_audit_gap():
    n = night("done", config=GATED, user=[at(minute, "deny") for minute in range(1, 7)])
    assert (ending(n), n.named("audit.gap")) == (("blocked", "gate"), [])


def test_a_hold_after_the_answer_withdraws_the_claim_that_waited_for_it():
    n = night("gate", "done", "wait", step("done", 5), user=[at(5, "say"), at(60, "approve")])
    assert minutes(n, "run.completed") == [66]
