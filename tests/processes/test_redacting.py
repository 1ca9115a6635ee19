import pytest

from autodev.processes.launcher import Program
from autodev.processes.supervised import KeeperLauncher
from autodev.redaction import Redactor

pytestmark = pytest.mark.anyio

SPLIT = """
mkfifo ready hunter; echo ready; read _ < ready
printf 'key hunter'; read _ < hunter
printf '2000 hun'; echo hunter2000 >&2
"""


async def test_a_secret_that_comes_in_mid_run_is_redacted_for_all_but_the_parser(tmp_path, env):
    redactor, raw = Redactor(), bytearray()

    def on_stdout(chunk):
        raw.extend(chunk)
        redactor.add(["hunter2000"])
        if (gate := tmp_path / chunk.split()[-1].decode()).exists():
            gate.write_text("\n")

    program = Program(
        argv=["sh", "-c", SPLIT],
        cwd=tmp_path,
        env=env,
        pid_file=tmp_path / "pid",
        log=tmp_path / "log",
        on_stdout=on_stdout,
        redactor=redactor,
    )
    ended = await KeeperLauncher().run(program)
    assert raw == b"ready\nkey hunter2000 hun"
    assert (ended.stdout, ended.stderr) == ("ready\nkey [secret] hun", "[secret]\n")
    log = (tmp_path / "log").read_text()
    assert log.count("[secret]") == 2
    assert "hunter" not in log
