import pytest

from tests.runs.nights import at, minutes, night, step

NOTIFY = {"notify.url": "http://127.0.0.1/topic"}
SUSPEND = {"suspendOnCompletion": True}


def refusals(n):
    return [(event["min"], event["reason"]) for event in n.named("suspend.refused")]


def test_each_thing_is_one_message_that_names_its_command_and_the_users_own_pause_is_none():
    user = [
        at(1, "pause"),
        at(2, "start"),
        at(3, "kill"),
        at(50, "start", config={"maxIterations": 9}),
    ]
    n = night(
        step("card", 5),
        step("card", 5),
        "card",
        "done",
        config={**NOTIFY, "maxIterations": 1},
        user=user,
    )
    assert [(it.kind, it.message.split("`")[1]) for it in n.notifications] == [
        ("needs-you", "autodev inbox done W1"),
        ("stopped", "autodev start --run r1"),
        ("finished", "autodev diff --run r1"),
    ]
    assert {it.title for it in n.notifications} == {"AutoDev · project"}


def test_with_no_address_the_log_says_so():
    assert [event["kind"] for event in night("done").named("notify.off")] == ["finished"]


def test_a_receiver_that_hangs_gets_two_tries_of_five_seconds_and_delays_no_run():
    hang = {"engine": "notify", "do": "hang", "atMin": 0}
    n = night("card", "done", config=NOTIFY, outages=[hang])
    assert (minutes(n, "run.completed"), minutes(n, "notify.failed")) == ([0], [0.167, 0.167])


def test_the_machine_sleeps_once_a_minute_after_a_warning():
    n = night(step("done", 30), config=SUSPEND, user=[at(90, "kill")])
    assert (minutes(n, "suspend.warned"), minutes(n, "suspend.done")) == ([30], [31])


@pytest.mark.parametrize("steps", [["auth"], ["gate"], ["card", "nothing"], ["nothing"]])
def test_it_also_sleeps_when_the_run_has_stopped_to_wait_for_the_user(steps):
    assert minutes(night(step("work", 30), *steps, config=SUSPEND), "suspend.done") == [31]


@pytest.mark.parametrize("steps", [[step("limit", resetMin=900)], ["wait"], ["crash"]])
def test_it_does_not_while_the_run_waits_for_anything_else(steps):
    assert night(*steps, config=SUSPEND, hours=3).named("suspend.warned") == []


def test_it_is_off_by_default():
    assert night(step("done", 30)).named("suspend.warned", "suspend.refused") == []


@pytest.mark.parametrize(
    ("reason", "steps", "scenario"),
    [
        ("pending", [step("propose", 29), step("done", 1)], {"user": [at(28, "say")]}),
        ("user", [step("work", 60)], {"user": [at(30, "pause")]}),
        ("user", [step("work", 60)], {"user": [at(30, "stop")]}),
        ("active", [step("done", 30)], {"user": [at(5, "other run", minutes=900)]}),
        ("phone", [step("done", 30)], {"phone": True}),
        ("input", [step("done", 30)], {"user": [at(m, "input") for m in range(15, 600, 15)]}),
        ("idle-unknown", [step("done", 30)], {"idleKnown": False}),
    ],
)
def test_each_condition_refuses_on_its_own_and_is_logged_once(reason, steps, scenario):
    n = night(*steps, config=SUSPEND, **scenario)
    assert (refusals(n), n.named("suspend.warned", "suspend.done")) == ([(30, reason)], [])


def test_input_in_the_last_minute_cancels_it_for_good():
    n = night(step("done", 30), config=SUSPEND, user=[at(30.5, "input")])
    assert (minutes(n, "suspend.warned"), refusals(n)) == ([30], [(31, "input")])
    assert n.named("suspend.done") == []


def test_a_run_that_goes_on_in_the_last_minute_cancels_it():
    n = night(step("done", 30), step("work", 900), config=SUSPEND, user=[at(30.5, "say")], hours=1)
    assert (refusals(n), n.named("suspend.done")) == ([(31, "unfinished")], [])


def test_it_sleeps_once_the_user_has_been_gone_for_twenty_minutes():
    assert minutes(night(step("done", 5), config=SUSPEND), "suspend.done") == [21.017]


def test_a_second_projects_run_holds_the_machine_awake_until_it_ends():
    n = night(step("done", 30), config=SUSPEND, user=[at(5, "other run", minutes=100)])
    assert minutes(n, "suspend.done") == [106]


def test_notifications_go_out_before_the_machine_sleeps():
    hang = {"engine": "notify", "do": "hang", "atMin": 0}
    n = night(step("done", 30), config=NOTIFY | SUSPEND, outages=[hang])
    assert minutes(n, "notify.failed") == minutes(n, "suspend.warned") == [30.167]
