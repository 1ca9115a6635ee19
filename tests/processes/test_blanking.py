import pytest

from autodev.processes import run_supervised
from autodev.redaction import Redactor

pytestmark = pytest.mark.anyio

SPLIT = """
mkfifo ready hunter; echo ready; read _ < ready
printf 'key hunter'; read _ < hunter
printf '2000 hun'; echo hunter2000 >&2
"""


async def test_a_secret_that_comes_in_mid_run_is_blanked_for_all_but_the_parser(tmp_path, env):
    blanks, raw = Redactor(), bytearray()

    def on_stdout(chunk):
        raw.extend(chunk)
        blanks.add(["hunter2000"])
        if (gate := tmp_path / chunk.split()[-1].decode()).exists():
            gate.write_text("\n")

    ended = await run_supervised(
        ["sh", "-c", SPLIT],
        cwd=tmp_path,
        env=env,
        pid_file=tmp_path / "pid",
        log=tmp_path / "log",
        on_stdout=on_stdout,
        blanks=blanks,
    )
    assert raw == b"ready\nkey hunter2000 hun"
    assert (ended.stdout, ended.stderr) == ("ready\nkey [secret] hun", "[secret]\n")
    log = (tmp_path / "log").read_text()
    assert log.count("[secret]") == 2
    assert "hunter" not in log
