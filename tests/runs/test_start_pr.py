"""`start --pr` on virtual time, with a remote that takes ten minutes to refuse."""

import anyio
from attrs import evolve

from autodev.errors import AutoDevError
from autodev.forge.port import PrTarget
from autodev.host.drafts import Drafts
from autodev.sim import simulate
from autodev.sim.repository import InMemoryRepository
from tests.runs.nights import at, minutes, step


class SlowRemote:
    async def target(self, base):
        return PrTarget(remote="origin", base="main", program=None)

    async def prepare(self, *_):
        await anyio.sleep(600)
        raise AutoDevError("Not today.")


def test_the_machine_sleeps_only_after_the_pull_request_even_across_a_kill(monkeypatch):
    def create_with_pr(drafts, command, create=Drafts.create):
        return create(drafts, evolve(command, given=evolve(command.given, pr=True)))

    monkeypatch.setattr(Drafts, "create", create_with_pr)
    monkeypatch.setattr(InMemoryRepository, "remote", lambda *_: SlowRemote())
    config = {"suspendOnCompletion": True, "notify.url": "http://127.0.0.1/topic"}
    engines = {"claude": ["work", step("done", 30)]}
    # The checkers know nothing of pull requests, since no scenario can ask for one.
    n = simulate({"engines": engines, "config": config, "user": [at(35, "kill")]}, check=False)

    assert (minutes(n, "pr.started"), minutes(n, "pr.failed")) == ([30], [45])
    assert [minute > 45 for minute in minutes(n, "suspend.done")] == [True]
    assert "Not today." in n.notifications[-1].message
