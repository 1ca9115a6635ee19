"""`loop`, on virtual time."""

import pytest

from autodev import BadInput, Finished
from autodev.sim.agents import ScriptedAgents
from tests.runs.nights import ending, night, turns


@pytest.fixture
def looping(monkeypatch):
    """Makes the step `nothing` call `loop` with the next of these intervals, if any is left."""
    intervals, perform = [], ScriptedAgents._perform

    async def with_loops(self, turn, act):
        if act.do != "nothing" or not intervals:
            return await perform(self, turn, act)
        with pytest.raises(BadInput, match="everyMin"):
            await turn.call("loop", {"everyMin": 0.001, "prompt": "Spin."})
        await turn.call("loop", {"everyMin": intervals.pop(0), "prompt": "Look at the build."})
        return Finished()

    monkeypatch.setattr(ScriptedAgents, "_perform", with_loops)
    return intervals


def test_a_loop_wakes_its_caller_and_is_not_stuck_until_it_has_run_out(looping):
    looping.append(10)
    n = night("nothing", config={"maxWaitMin": 150})
    assert sorted({minute for minute, _ in turns(n)}) == list(range(0, 151, 10))
    assert n.named("post.added", kind="loop")[-1]["text"].endswith("This is the last time.")
    assert ending(n) == ("paused", "stuck")


def test_a_new_loop_replaces_the_last_and_zero_ends_it(looping):
    looping += [10, 25, 0]
    n = night("nothing", "nothing", "nothing", "done")
    assert [minute for minute, _ in turns(n)] == [0, 10, 35, 35]
