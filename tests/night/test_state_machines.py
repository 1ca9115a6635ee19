"""Hypothesis picks the order of events: for the notice tracker alone, and for the real actors."""

import asyncio
from contextlib import ExitStack

import anyio
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from actors import testing
from autodev.night.findings import Finding
from autodev.night.notices import NoticeTracker, WatchReading
from autodev.sim.all_checkers import AllCheckers
from autodev.sim.parsing import parse_scenario
from autodev.sim.scenario import ScheduledAction
from autodev.sim.simulation import SETTLE_S, Simulation


class NoticesAgainstAModel(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.notices = NoticeTracker(night=testing.START)
        self.night, self.held = True, False
        self.seen, self.present, self.told, self.parked = set(), set(), set(), set()
        self.notice, self.crashes, self.parked_in_a_row = None, 0, 0

    @precondition(lambda self: self.night)
    @rule(keys=st.sets(st.sampled_from("abcd")))
    def read(self, keys):
        found = (Finding(key=key, kind="wait", project="p", run="r1", text="") for key in keys)
        self.notices, result = self.notices.read(
            WatchReading(night=testing.START, findings=tuple(found))
        )
        self.seen, self.present = self.seen | keys, keys
        if self.seen <= self.told:
            assert result == "calm"
        elif self.notice or self.parked_in_a_row == 2:
            assert result == "skipped"
        else:
            assert result == "notice"
            self.notice, self.crashes = self.seen - self.told, 0

    @precondition(lambda self: self.notices.has_waiting_notice)
    @rule()
    def take(self):
        assert self.night
        self.notices, self.held = self.notices.turn_began(), True

    @precondition(lambda self: self.held)
    @rule(how=st.sampled_from(["crashed", "crashed", "finished", "interrupted", "no engine"]))
    def end_turn(self, how):
        self.notices, outcome = self.notices.turn_ended(how)
        self.held, self.crashes = False, self.crashes + (how == "crashed")
        assert (outcome == "told", outcome == "parked") == (how == "finished", self.crashes == 2)
        if outcome == "told":
            self.told, self.parked_in_a_row = self.told | self.notice, 0
        elif outcome == "parked":
            self.parked, self.parked_in_a_row = self.parked | self.notice, self.parked_in_a_row + 1
        if outcome in ("told", "parked") or how == "interrupted" or not self.night:
            self.notice = None

    @precondition(lambda self: self.notices.readings > 2)
    @rule(what=st.sampled_from(["without_waiting_notice", "reopened", "night_ended"]))
    def disturb(self, what):
        self.notices = getattr(self.notices, what)()
        self.night &= what != "night_ended"
        if what == "reopened":
            self.parked_in_a_row *= not self.night
        elif not self.held:
            self.notice = None

    @invariant()
    def the_one_notice_carries_every_untold_finding(self):
        assert self.notice == (self.notices.notice and set(self.notices.notice.keys))

    @invariant()
    def each_finding_has_one_status_unless_told_and_gone(self):
        held, by_status = self.notice if self.held else set(), self.notices.by_status()
        untold = self.seen - self.told - held
        listed = (by_status.in_flight, by_status.open, by_status.parked, by_status.untold)
        wanted = (held, self.told & self.present, untold & self.parked, untold - self.parked)
        assert [sorted(it.key for it in group) for group in listed] == [*map(sorted, wanted)]
        assert all(it.gone == (it.key not in self.present) for group in listed for it in group)


def scripts(*steps):
    step = st.fixed_dictionaries(
        {"do": st.sampled_from(steps), "minutes": st.sampled_from([4, 20])}
    )
    return st.lists(step, min_size=2, max_size=6)


TOWER = scripts("overreach", "crash", "act", "hang", "ok", "limit", "auth")
AGENT = scripts("card", "ask", "gate", "propose", "confirm", "plan", "work", "nothing", "hang")
COMMANDS = ("auto on", "auto off", "tower close", "tower open", "remember", "answer", "approve")


class ActorsAgainstTheCheckers(RuleBasedStateMachine):
    @initialize(agent=AGENT, main_tower=TOWER, tower=TOWER)
    def go_to_bed(self, agent, main_tower, tower):
        scenario = {"engines": {"claude": agent}, "mainTower": main_tower, "tower": tower}
        self.stack = ExitStack()
        self.runner = self.stack.enter_context(testing.runner())
        self.runner.run(self._open(parse_scenario(scenario)))
        self.act("auto on")

    async def _open(self, scenario):
        async def live():
            async with Simulation.open(scenario, self.checkers, interleave=True) as simulation:
                opened.set_result(simulation)
                await self.closing.wait()

        self.checkers = AllCheckers()
        self.stack.enter_context(self.checkers.catching_crashes())
        opened, self.closing = asyncio.Future(), asyncio.Event()
        self.simulation_task = asyncio.create_task(live())
        self.simulation = await opened

    def act(self, do, **more):
        action = ScheduledAction(at_min=0, do=do, **{"text": "yes", **more})
        self.runner.run(self.simulation.act(action))
        self.runner.run(anyio.sleep(SETTLE_S))

    @rule(minutes=st.sampled_from([16, 46, 3, 121]))
    def time_passes(self, minutes):
        self.runner.run(anyio.sleep(minutes * 60 + 7.3))
        self.runner.run(self._show_calm())

    async def _show_calm(self):
        self.simulation.check_if_idle()

    @rule(do=st.sampled_from([*COMMANDS, "pause", "start", "auto confirm"]))
    def the_user_acts(self, do):
        self.act(do)

    @rule(words=st.sampled_from(["Good night", "I'm up", "Is auto mode on?"]))
    def the_user_speaks(self, words):
        self.act("tower say", text=words)

    @rule(commit=st.integers(0, 6), lost=st.booleans())
    def the_host_dies(self, commit, lost):
        self.act("kill", at_commit=commit, commit_lost=lost)

    @invariant()
    def no_checker_complains(self):
        assert self.checkers.violation is None

    def teardown(self):
        if hasattr(self, "simulation"):
            with self.stack:
                self.simulation.store.cancel_kill()
                self.act("auto off")
                self.closing.set()
                self.runner.get_loop().run_until_complete(self.simulation_task)
            self.no_checker_complains()


for machine, examples, steps in [
    (NoticesAgainstAModel, 100, 40),
    (ActorsAgainstTheCheckers, 40, 20),
]:
    machine.TestCase.settings = settings(max_examples=examples, stateful_step_count=steps)
TestNotices, TestActors = NoticesAgainstAModel.TestCase, ActorsAgainstTheCheckers.TestCase
