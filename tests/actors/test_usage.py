import runpy
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "mailbox_policy.py"


def test_refs_take_only_their_own_messages_and_ask_knows_its_answer(env):
    snippet = Path(__file__).with_name("typed_refs.py")
    command = [sys.executable, "-m", "mypy", "--strict", snippet, EXAMPLE]
    done = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_example_prints_what_the_manual_says(capsys):
    runpy.run_path(str(EXAMPLE), run_name="__main__")
    manual = (ROOT / "docs" / "actors.md").read_text(encoding="utf-8")
    assert f"$ python examples/mailbox_policy.py\n{capsys.readouterr().out}```" in manual
