import pytest

from tests.runs.nights import at, ending, minutes, night, step, turns

BED, UP = at(0, "auto on"), at(481, "auto off")
WORK, CARD = step("work", 10), step("card", 5)


def results(n):
    return [event["result"] for event in n.named("watch.read")]


def noticed(n):
    """When each finding was first put in a notice."""
    first = {}
    for event in n.named("watch.read", result="notice"):
        for key in event["findings"]:
            first.setdefault(key.removeprefix("r1/"), event["min"])
    return first


def findings_by_status(n):
    found = n.to_json()["morning"]["watch"]["findings"]
    return {
        status: [it["key"].removeprefix("r1/") + " (gone)" * it["gone"] for it in findings]
        for status, findings in found.items()
        if findings
    }


def test_a_calm_night_costs_no_model_turn():
    n = night(WORK, user=[BED, UP])
    watch = n.morning.watch
    assert (watch.readings, watch.calm, watch.wakings, watch.spend_usd) == (32, 32, 0, 0)
    assert not turns(n, "main-tower") and not turns(n, "tower")
    assert max(minutes(n, "watch.read")) == 480


def test_readings_keep_their_times_after_a_restart_and_a_sleep_adds_one():
    user = [BED, at(20, "kill"), at(35, "sleep", minutes=100), at(170, "auto off")]
    n = night(WORK, user=user, hours=3)
    assert [int(minute) for minute in minutes(n, "watch.read")] == [15, 30, 135, 150, 165]


def test_a_finding_is_reported_once_and_listed_only_while_it_lasts():
    n = night(CARD, step("ask", 30), WORK, user=[BED, at(100, "answer", wait="W2"), UP])
    assert noticed(n) == {"wait/W1": 15, "wait/W2": 45}
    assert (n.morning.watch.wakings, n.morning.watch.calm) == (2, 30)
    assert findings_by_status(n) == {"open": ["wait/W1"]}


def test_a_stall_between_two_readings_is_kept_for_the_next():
    n = night(step("hang", 1), WORK, user=[BED, at(12, "pause"), at(13, "start"), UP])
    assert (noticed(n), findings_by_status(n)) == ({"stall/dev": 15}, {})


def test_a_train_that_does_not_move_is_found():
    n = night(WORK, checkMinutes=50, user=[BED, at(50, "auto off")], hours=1)
    assert noticed(n) == {"train": 45}


@pytest.mark.parametrize(
    ("steps", "user", "cause"),
    [
        ([step("work", 200)], [], ""),
        ([step("limit", resetMin=900)], [], "usage limit"),
        (["wait"], [], "holding"),
        ([step("work", 5)], [at(1, "pause")], "paused (user)"),
    ],
)
def test_a_project_with_no_output_is_quiet_however_busy(steps, user, cause):
    n = night(
        *steps, config={"turnTimeoutMin": 300}, user=[BED, *user, at(140, "auto off")], hours=3
    )
    assert noticed(n).keys() == {"quiet"} and 120 <= noticed(n)["quiet"] <= 135
    (quiet,) = n.morning.watch.quiet
    assert cause in quiet.text


def test_a_finished_project_is_not_quiet_and_a_late_one_only_from_its_own_start():
    n = night("done", user=[BED, at(300, "other run", minutes=170), at(460, "auto off")])
    assert noticed(n) == {"r2/quiet": 420}


def test_an_idle_participant_counts_at_the_second_reading_and_is_nudged():
    n = night(
        "plan",
        "card",
        "plan",
        "nothing",
        mainTower=["act"],
        user=[BED, at(40, "auto off")],
        hours=1,
    )
    assert noticed(n)["idle/dev"] == 30
    assert (
        minutes(n, "post.added", kind="nudge", to="dev")
        == [30]
        == minutes(n, "turn.started", role="tower")
    )
    assert turns(n)[-1][0] == 30
    assert [sent.text for sent in n.morning.watch.messages] == ["Nudge dev"]


@pytest.mark.parametrize(
    ("steps", "user"), [([step("limit", resetMin=100)], []), ([step("work", 50)], [at(1, "pause")])]
)
def test_a_limit_or_the_users_pause_is_not_idleness(steps, user):
    n = night("plan", *steps, user=[BED, *user, at(90, "auto off")], hours=2)
    assert set(results(n)) == {"calm"}


def test_a_nudge_lifts_no_pause_and_is_found_not_to_have_moved():
    n = night(
        "plan", config={"maxIterations": 1}, mainTower=["act"], user=[BED, at(90, "auto off")]
    )
    assert (ending(n), noticed(n)) == (("paused", "iterations"), {"idle/dev": 30, "relay": 60})


def test_a_main_tower_that_hangs_gives_skipped_readings_and_then_is_left_alone():
    n = night(CARD, WORK, mainTower=["hang"], user=[BED, UP])
    assert results(n) == [*["notice", "skipped", "skipped"] * 2, *["skipped"] * 26]
    assert (minutes(n, "notice.parked"), len(turns(n, "main-tower"))) == ([55, 102], 4)
    assert (n.morning.watch.calm, n.morning.watch.gave_up) == (0, True)
    assert findings_by_status(n) == {"parked": ["wait/W1"]}


def test_the_notice_after_a_parked_one_repeats_it():
    n = night(CARD, WORK, mainTower=["crash", "crash", "ok"], user=[BED, UP])
    assert (minutes(n, "notice.parked"), minutes(n, "notice.told")) == ([15], [30])
    assert findings_by_status(n) == {"open": ["wait/W1"]}


def test_reopening_the_main_tower_lets_notices_go_again():
    n = night(
        CARD, WORK, mainTower=[step("crash", times=4), "ok"], user=[BED, at(200, "tower open"), UP]
    )
    assert minutes(n, "watch.read", result="notice") == [15, 30, 210]
    assert not n.morning.watch.gave_up


def test_closing_it_in_mid_turn_tells_nothing_and_it_is_not_reopened():
    user = [BED, at(17, "tower close"), at(100, "answer"), at(200, "kill"), UP]
    n = night(CARD, WORK, mainTower=[step("ok", 5)], user=user)
    assert results(n)[:3] == ["notice", "notice", "skipped"]
    assert (len(turns(n, "main-tower")), minutes(n, "notice.dropped")) == (1, [17, 481])
    assert f"{n.morning.watch.no_main_tower_since:%H:%M}" == "22:17"
    assert findings_by_status(n) == {"untold": ["wait/W1 (gone)"]}


@pytest.mark.parametrize("end", ["ok", "crash"])
def test_the_turn_that_holds_a_notice_when_the_mode_ends_is_not_retried(end):
    user = [BED, at(17, "auto off"), at(60, "tower open")]
    n = night(CARD, WORK, mainTower=[step(end, 5)], user=user, hours=2)
    assert findings_by_status(n) == {"inFlight": ["wait/W1"]}
    assert turns(n, "main-tower") == [(15, "towers")]


def test_no_notice_is_left_for_the_next_night():
    user = [BED, at(1, "tower close"), at(20, "auto off"), at(21, "answer"), at(30, "auto on"), UP]
    n = night(CARD, WORK, user=user)
    assert not turns(n, "main-tower") and findings_by_status(n) == {} and n.morning.shelved == ()


def test_a_limited_main_tower_has_not_crashed_and_is_told_after_its_reset():
    n = night(CARD, WORK, mainTower=[step("limit", resetMin=50), "ok"], user=[BED, UP])
    assert results(n)[:5] == ["notice", "skipped", "skipped", "skipped", "calm"]
    assert (n.named("notice.parked"), n.morning.watch.held_up) == ([], None)


@pytest.mark.parametrize(
    ("main_tower", "why"),
    [
        (["ok", step("limit", resetMin=900)], "usage limits"),
        ([step("ok", usd=5)], "$5.00 of tonight's $5.00"),
        (["ok", "auth"], "logged out"),
    ],
)
def test_a_tower_that_cannot_take_a_turn_says_why_at_once_and_in_the_morning(main_tower, why):
    user = [BED, at(100, "tower say"), UP]
    n = night(CARD, step("ask", 30), WORK, mainTower=main_tower, user=user)
    ((minute, refusal),) = n.refusals
    assert minute == 100 and why in refusal and "autodev auto off" in refusal
    assert why in n.morning.watch.held_up and not n.named("notice.parked")
    assert findings_by_status(n) == {"open": ["wait/W1"], "untold": ["wait/W2"]}


def test_a_hung_notice_keeps_the_user_waiting_for_a_minute_at_most():
    n = night(
        CARD,
        WORK,
        mainTower=["hang", "act"],
        user=[BED, at(17, "tower say", text="I'm up")],
        hours=1,
    )
    assert minutes(n, "auto.off") == [18]


def test_an_instruction_settles_a_card_but_never_a_gate_or_a_proposal():
    n = night(
        *(CARD, "gate", "propose", "nothing"),
        mainTower=["overreach"],
        tower=["overreach"],
        user=[at(0, "remember"), BED, UP],
    )
    assert [(it.id, it.basis) for it in n.morning.decided] == [("W1", "instruction S1: Say yes.")]
    assert [wait.kind for wait in n.morning.shelved] == ["gate", "proposal"]
    assert minutes(n, "post.added", author="tower", kind="answer") == [15]


def test_nothing_is_decided_by_an_entry_that_the_user_has_not_confirmed():
    user = [at(0, "tower say"), BED, UP]
    n = night(CARD, WORK, mainTower=["overreach"], tower=["overreach"], user=user)
    assert n.named("memory.proposed", id="S1") and n.named("turn.ended", role="tower")
    assert (n.morning.decided, [it.kind for it in n.morning.waiting]) == ((), ["memory"])


def test_an_earlier_answer_of_the_users_is_a_decision_that_a_tower_may_follow():
    user = [at(1, "answer", text="Left."), at(2, "auto on"), UP]
    n = night("ask", CARD, WORK, mainTower=["overreach"], tower=["overreach"], user=user)
    assert [wait.basis for wait in n.morning.decided] == ['decision D1: Left. (to "Which way?")']


def test_a_projects_tower_that_takes_no_events_is_found_and_its_errand_ends_with_the_night():
    user = [at(0, "remember"), BED, at(50, "auto off")]
    n = night(
        CARD, WORK, mainTower=["act"], tower=[step("limit", resetMin=58), "act"], user=user, hours=3
    )
    assert noticed(n) == {"wait/W1": 15, "tower": 30}
    assert len(turns(n, "tower")) == 1 and n.morning.decided == ()


def test_the_machine_does_not_sleep_during_a_towers_turn():
    n = night(
        *(CARD, step("done", 12)),
        mainTower=[step("ok", 25)],
        config={"suspendOnCompletion": True},
        user=[BED],
        hours=2,
    )
    assert n.named("suspend.refused", reason="active") and minutes(n, "suspend.done")[0] > 40


def test_ending_the_mode_by_chat_does_not_hide_that_there_was_no_main_tower():
    user = [
        BED,
        at(1, "tower close"),
        at(20, "sleep", minutes=60),
        at(99, "tower say", text="I'm up"),
    ]
    n = night(CARD, WORK, mainTower=["act"], user=user, hours=2)
    watch = n.morning.watch
    assert (f"{watch.no_main_tower_since:%H:%M}", watch.wakings) == ("22:01", 0)
    assert 50 <= watch.asleep_min <= 51


def test_every_run_of_the_night_is_listed():
    others = [at(minute, "other run", minutes=1) for minute in (5, 10)]
    n = night("done", user=[at(1, "auto on"), *others, UP])
    assert [run.run for run in n.morning.runs] == ["r2", "r3"]
