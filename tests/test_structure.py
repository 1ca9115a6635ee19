"""The rules of the source's layout that import-linter cannot state."""

import ast
from pathlib import Path

import autodev

SOURCE = Path(autodev.__file__).parent
OWNERS = {
    "board": "board",
    "team": "team",
    "landing": "landing",
    "audit": "audit",
    "usage": "caps",
    "lifecycle": "lifecycle",
    "update_team": "team",
    "update_member": "team",
    "update_landing": "landing",
    "update_work": "landing",
    "update_lifecycle": "lifecycle",
}


def writes_in(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Call):
            called = ast.unparse(node.func)
            yield called.rpartition(".")[2]
            yield from (keyword.arg for keyword in node.keywords if called == "step.update")


def test_each_part_of_a_runs_state_is_changed_only_in_its_own_folder():
    writes = {
        (OWNERS[name], path.parent.name)
        for path in (SOURCE / "runs").rglob("*.py")
        for name in writes_in(path)
        if name in OWNERS
    }
    assert writes == {(folder, folder) for folder in OWNERS.values()}
