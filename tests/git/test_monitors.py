import anyio
import pytest

from autodev.processes.launcher import Program
from autodev.processes.supervised import KeeperLauncher
from autodev.runs.repository import CheckResult, WorktreeId
from tests.processes.watching import until

pytestmark = pytest.mark.anyio

ANN = WorktreeId("ann", 1)


async def test_a_monitor_goes_on_beside_the_participants_turns(run, tmp_path):
    await run.begin()
    await run.prepare()
    gate = tmp_path / "gate"
    command = f"mkfifo {gate}; cat {gate} a; echo $AUTODEV_SLOT"

    async def take_a_turn():
        await until(gate.exists)
        await run.work({"a": "slot "})
        gate.write_text("")

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(take_a_turn)
        result = await run.repository.monitor(ANN, 1, command, run.settings)
    assert result == CheckResult(command, True, "slot 1\n")


async def test_a_monitor_fails_when_it_hangs_or_has_no_worktree(run):
    await run.begin()
    run.use(timeout_s=0.1)
    without_worktree = await run.repository.monitor(ANN, 1, "true", run.settings)
    await run.prepare()
    hung = await run.repository.monitor(ANN, 2, "tail -f /dev/null", run.settings)
    assert (without_worktree.passed, without_worktree.output) == (False, "[the worktree is gone]")
    assert (hung.passed, hung.output) == (False, "[timed out after 0.1 seconds]")


async def test_a_capture_waits_for_the_last_words_of_an_earlier_hosts_turn(run, tmp_path, env):
    await run.begin()
    tree = await run.prepare()
    ready, stop = tmp_path / "ready", anyio.CancelScope()
    script = f"trap 'touch last; exit' INT; touch {ready}; tail -f /dev/null"

    async def turn():
        files = {"cwd": tree.path, "pid_file": tree.pid_file, "log": tmp_path / "log"}
        await KeeperLauncher().run(Program(argv=["sh", "-c", script], env=env, scope=stop, **files))

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(turn)
        await until(ready.exists)
        stop.deadline = anyio.current_time() + 0.1
        car = await run.capture()
    assert await run.changed(car) == {"last": "added"}
