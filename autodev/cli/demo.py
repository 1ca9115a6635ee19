"""A whole run in a scratch folder, through the same commands that a user types."""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import click

from autodev.cli.client import Client
from autodev.cli.server import stop_server
from autodev.cli.terminal import show
from autodev.demo import GOAL, create_project
from autodev.home import Home

_PASSED_ON = ("PATH", "PYTHONPATH", "TERM", "NO_COLOR", "LANG", "LC_ALL", "TZ", "SYSTEMROOT")


@click.command()
def demo() -> None:
    """See a whole run, with scripted agents and no account."""
    scratch = Path(tempfile.mkdtemp(prefix="autodev-demo-"))
    project, home = scratch / "project", Home(scratch / "home")
    env = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
    env |= {"HOME": str(scratch), "AUTODEV_HOME": str(home.path)}
    # So that the check and the proofs find a `python`.
    env["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), env.get("PATH", os.defpath)])
    create_project(project, env)
    show(
        "The agents in this demo are scripted: no model is called, and nothing is spent.", bold=True
    )
    show("All else is real: the server, subprocesses, git, the check, the failover and the audit.")
    show(f"\n$ autodev start {shlex.quote(GOAL)}", bold=True)
    autodev = [sys.executable, "-P", "-m", "autodev"]
    with subprocess.Popen([*autodev, "start", "--yes", GOAL], cwd=project, env=env) as run:
        try:
            run.wait()
            show(f"\nTo try those: cd {shlex.quote(str(project))}; export AUTODEV_HOME=../home")
            show("\n$ autodev report", bold=True)
            subprocess.run([*autodev, "report"], cwd=project, env=env, check=False)
        except KeyboardInterrupt:
            run.wait()  # it got the Ctrl-C too, and is pausing
        finally:
            stop_server(Client(home))
    raise SystemExit(run.returncode)
