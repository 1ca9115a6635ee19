import json
import shlex

import pytest


@pytest.fixture
def stand_in(tmp_path):
    """Put a program on PATH. Each step is an event to print, or a line of shell."""

    def install(name, *steps):
        lines = [
            step if isinstance(step, str) else f"printf '%s\\n' {shlex.quote(json.dumps(step))}"
            for step in steps
        ]
        program = tmp_path / "bin" / name
        program.write_text("\n".join(["#!/bin/sh", *lines, ""]))
        program.chmod(0o755)
        return program

    return install
