import pytest

from tests.runs.nights import at, ending, minutes, night, step, turns

PROVIDERS = ("claude", "codex", "gemini")
TEAM = [{"name": name, "provider": it} for name, it in zip("abc", PROVIDERS, strict=True)]


def team_night(tasks, *work, size=3, **scenario):
    """The lead plans, and then everyone takes these steps."""
    engines = {provider: list(work) for provider in PROVIDERS[1:size]} | scenario.pop("engines", {})
    return night(step("plan", tasks=tasks), *work, team=TEAM[:size], engines=engines, **scenario)


def most_at_once(n):
    edges = [
        1 if e["event"] == "turn.started" else -1 for e in n.named("turn.started", "turn.ended")
    ]
    return max(sum(edges[:end]) for end in range(len(edges) + 1))


@pytest.mark.parametrize("check_minutes", [0, 1])
def test_three_get_through_twelve_tasks_three_times_as_fast_as_one(check_minutes):
    def twelfth_landing(size):
        n = team_night(12, step("work", 10), size=size, hours=2.5, checkMinutes=check_minutes)
        assert len({event["id"] for event in n.named("task.finished")}) == 12
        return minutes(n, "car.landed")[11]

    assert twelfth_landing(1) / twelfth_landing(3) >= 2.9


def test_max_parallel_bounds_the_turns():
    assert most_at_once(team_night(9, step("work", 10), hours=0.4, config={"maxParallel": 2})) == 2


def test_one_open_task_calls_one_participant():
    assert most_at_once(team_night(1, step("work", 10), hours=0.4)) == 1


def test_turns_go_one_at_a_time_near_the_spend_cap():
    n = team_night(40, step("work", 10, usd=1), config={"maxSpendUsd": 7})
    assert [minute for minute, _ in turns(n)[1:]] == [0, 0, 0, 10, 10, 10, 20]
    assert (ending(n), n.status.spend_usd) == (("paused", "spend"), 7)


def test_a_team_does_not_pass_the_iteration_cap():
    assert team_night(40, step("work", 10), config={"maxIterations": 5}).status.iterations == 5


def test_cars_that_wait_are_checked_together():
    engines = {"codex": [step("work", 2)], "gemini": [step("work", 3)]}
    n = team_night(3, step("work", 1), engines=engines, checkMinutes=10, hours=0.4)
    first, second, third = n.named("car.landed")[:3]
    assert (first["min"], second["min"], third["min"]) == (11, 21, 21)
    assert second["tip"] == third["commit"] != second["commit"]


def test_a_batch_that_fails_is_split_and_only_the_culprit_goes_back():
    engines = {
        "codex": [step("break", 2), step("work", 500)],
        "gemini": [step("work", 3), "nothing"],
    }
    n = team_night(3, step("work", 1), step("work", 500), engines=engines, checkMinutes=10, hours=1)
    assert [e["participant"] for e in n.named("car.landed")] == ["a", "c"]
    assert [e["participant"] for e in n.named("car.returned")] == ["b"]


def test_a_claim_waits_for_the_turns_of_the_others():
    engines = {"codex": [step("work", 30)], "gemini": [step("work", 20)]}
    n = team_night(3, step("done", 1), engines=engines)
    assert (turns(n, "auditor")[0][0], n.status.landed, n.status.state) == (30, 3, "completed")


@pytest.mark.parametrize(
    "user",
    [
        [at(15, "pause"), at(16, "start")],
        [at(15, "kill")],
        *(
            [at(10, "kill", atCommit=n, commitLost=lost)]
            for n in range(1, 9)
            for lost in (True, False)
        ),
    ],
)
def test_nothing_in_mid_train_loses_a_car_or_lands_one_twice(user):
    engines = {
        "codex": [step("work", 2), step("work", 500)],
        "gemini": [step("work", 3), step("work", 500)],
    }
    n = team_night(
        3, step("work", 1), step("work", 500), engines=engines, checkMinutes=10, hours=1, user=user
    )
    assert sorted(event["participant"] for event in n.named("car.landed")) == ["a", "b", "c"]


def test_gated_cars_are_decided_one_by_one_while_the_others_work():
    user = [at(20, "approve", wait="W3"), at(21, "deny", wait="W1"), at(22, "approve", wait="W2")]
    n = team_night(
        3, step("work", 10), step("work", 500), config={"gateMode": "gated"}, user=user, hours=1
    )
    authors = [event["participant"] for event in n.named("wait.opened")]
    assert [event["participant"] for event in n.named("car.landed")] == [authors[2], authors[1]]
    assert [event["participant"] for event in n.named("car.returned")] == [authors[0]]


def test_a_restore_in_mid_train_keeps_the_waiting_cars_in_the_checkpoint_that_undoes_it():
    user = [at(15, "restore", checkpoint=1)]
    n = team_night(3, step("work", 10), step("work", 500), checkMinutes=10, user=user, hours=0.5)
    assert n.named("car.landed") == []
    assert sorted(n.named("checkpoint.saved", participant=None)[0]["work"]) == ["a", "b", "c"]


def test_a_resting_teammate_blocks_the_run_only_once_the_lead_has_nothing_left():
    n = night(
        step("plan", tasks=1),
        step("work", 10, times=3),
        "nothing",
        team=TEAM[:2],
        engines={"codex": ["propose"]},
    )
    assert (ending(n), n.status.landed, minutes(n, "run.blocked")) == (
        ("blocked", "proposal"),
        3,
        [30],
    )


def test_whoever_cannot_do_its_task_yet_waits_for_something_to_change():
    engines = {"codex": [step("work", 60), step("work", 500)], "gemini": ["nothing"]}
    n = team_night(5, step("work", 500), engines=engines, hours=1.5)
    assert minutes(n, "turn.started", participant="c") == [0, 60, 60]  # a task ends; it lands


def test_work_in_flight_that_lands_calls_off_a_pause_for_being_stuck():
    engines = {"codex": [step("break", 1, times=10), step("work", 500)]}
    n = team_night(4, step("work", 60), step("work", 500), size=2, engines=engines, hours=1.5)
    assert (minutes(n, "run.paused"), n.status.state) == ([], "running")


def test_a_pause_for_being_stuck_gives_way_to_a_cap_with_no_turn_in_between():
    engines = {"codex": [step("break", 1, times=10), step("work", 500)]}
    config = {"maxRuntimeMin": 30}
    n = team_night(4, step("work", 60), size=2, engines=engines, hours=1.5, config=config)
    assert n.status.reason == "runtime" and max(minutes(n, "turn.started")) < 30


def test_the_lead_works_on_while_a_teammate_waits_out_a_limit():
    engines = {"codex": [step("limit", 1, resetMin=500)]}
    n = team_night(2, step("work", 10, times=4), "nothing", size=2, engines=engines, hours=2)
    assert (n.status.landed, ending(n)) == (4, ("waiting", "limit"))


def test_a_small_cap_is_near_before_any_work_has_shown_its_cost():
    n = team_night(9, step("work", 10, usd=0.9), config={"maxSpendUsd": 1})
    assert (most_at_once(n), n.status.spend_usd) == (1, 1.8)
