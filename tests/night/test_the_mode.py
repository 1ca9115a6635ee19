import pytest

from autodev.sim import simulate
from tests.runs.nights import at, ending, minutes, night, step, turns

BED, UP = at(1, "auto on"), at(480, "auto off")
PHONE = {"notify.url": "http://127.0.0.1/topic"}
WORK = step("work", 10)


def ids(waits):
    return [(wait.id, wait.state) for wait in waits]


def test_a_new_question_is_refused_at_once_and_can_be_answered_in_the_morning():
    n = night(step("ask", 5), WORK, user=[BED, at(60, "auto off"), at(61, "answer")], hours=2)
    assert (minutes(n, "wait.refused"), minutes(n, "car.landed")[0]) == ([5], 5)
    assert not n.named("wait.opened", "wait.reopened")
    assert ids(n.morning.refused) == [("W1", "refused")]
    assert minutes(n, "post.added", kind="answer") == [61]


@pytest.mark.parametrize("asking", ["ask", "confirm"])
def test_bedtime_cancels_the_wait_that_was_blocking(asking):
    n = night(asking, WORK, user=[at(3, "auto on"), at(30, "auto off")], hours=1)
    assert (minutes(n, "wait.cancelled"), minutes(n, "car.landed")[0]) == ([3], 3)
    assert ids(n.morning.refused) == [("W1", "cancelled")]
    assert not n.named("wait.answered")


def test_cards_are_shelved_unannounced_and_reopen_unannounced():
    n = night(step("card", 5), "gate", "nothing", config=PHONE, user=[BED, UP])
    assert minutes(n, "wait.shelved") == [5, 5]
    assert minutes(n, "wait.reopened") == [480, 480]
    assert ids(n.morning.shelved) == [("W1", "open"), ("W2", "open")]
    assert (n.notifications, ending(n)) == ([], ("blocked", "gate"))


def test_whoever_had_a_card_open_at_bedtime_is_told_once():
    n = night("card", "nothing", user=[at(5, "auto on"), at(50, "kill"), UP])
    assert minutes(n, "post.added", kind="shelved", to="dev") == [5]
    assert [minute for minute, _ in turns(n)] == [0, 0, 5]


def test_at_night_an_ending_is_sent_silently_and_a_logged_out_engine_waits_for_the_list():
    n = night(WORK, "auth", config=PHONE, user=[BED, UP])
    assert [(sent.kind, sent.silent) for sent in n.notifications] == [("stopped", True)]
    assert [thing.kind for thing in n.morning.waiting] == ["pause", "trouble"]
    assert "logged out" in n.morning.waiting[1].text


def test_after_the_morning_the_phone_rings_again():
    n = night(step("ask", 20), "done", config=PHONE, user=[BED, at(10, "auto off")])
    assert [(it.kind, it.silent) for it in n.notifications] == [
        ("needs-you", False),
        ("finished", False),
    ]


def test_saying_good_night_only_drafts_and_the_draft_lapses():
    said = at(1, "tower say", text="Good night!")
    n = night(WORK, mainTower=["act"], user=[said, at(12, "auto confirm")], hours=1)
    assert (minutes(n, "auto.drafted"), minutes(n, "auto.lapsed")) == ([1], [11])
    assert not n.named("auto.on") and "has lapsed" in n.refusals[0][1]


def test_the_same_words_work_again_on_another_night():
    user = [
        at(day + minute, do, **words)
        for day in (0, 1440)
        for minute, do, words in [
            (1, "tower say", {"text": "我要睡了"}),
            (2, "auto confirm", {}),
            (400, "tower say", {"text": "acordei"}),
        ]
    ]
    n = night("done", mainTower=["act"], user=user, hours=40)
    assert (minutes(n, "auto.on"), minutes(n, "auto.off")) == ([2, 1442], [400, 1840])


@pytest.mark.parametrize("words", ["should I go to sleep?", "I'm not going to bed yet", "hello"])
def test_a_main_tower_cannot_switch_on_words_that_do_not_say_so(words):
    n = night(WORK, mainTower=["overreach"], user=[at(1, "tower say", text=words)], hours=1)
    assert not n.named("auto.drafted") and n.named("turn.ended", role="main-tower", outcome="ok")


def test_a_notice_cannot_end_the_mode_or_add_to_the_memory():
    n = night(step("card", 5), WORK, mainTower=["overreach"], user=[BED, UP])
    assert n.morning.watch.wakings == 1
    assert (minutes(n, "auto.off"), n.named("memory.proposed")) == ([480], [])


@pytest.mark.parametrize("lost", [False, True])
@pytest.mark.parametrize("commit", range(1, 10))
@pytest.mark.parametrize("switch", ["auto on", "auto off"])
def test_a_host_that_dies_as_the_mode_is_switched_leaves_it_whole(switch, commit, lost):
    moment = 10 if switch == "auto on" else 40
    user = [
        at(moment, "kill", atCommit=commit, commitLost=lost),
        *(at(minute, do) for minute, do in [(10, "auto on"), (11, "auto on")]),
        *(at(minute, do) for minute, do in [(40, "auto off"), (41, "auto off")]),
    ]
    n = night("card", step("ask", 1), step("work", 60), user=user, hours=1)
    assert (len(n.named("auto.on")), len(n.named("auto.off"))) == (1, 1)
    assert sorted(wait.id for wait in (*n.morning.shelved, *n.morning.refused)) == ["W1", "W2"]


def test_the_morning_is_null_unless_the_mode_ended():
    assert simulate({"hours": 1, "user": [BED]}).to_json()["morning"] is None


def test_the_list_starts_with_the_runs_result():
    n = night(step("work", 10, usd=2), step("limit", resetMin=90), "done", user=[BED, UP])
    (run,) = n.morning.runs
    assert (run.state, run.landed, run.spend_usd) == ("completed", 2, 2)
    assert (round(run.limited_min), run.review.endswith("..autodev/r1")) == (90, True)
