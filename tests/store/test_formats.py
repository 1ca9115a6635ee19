"""What users have stored opens whole in every later release."""

import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

from autodev.store.schema import MIGRATIONS
from tests.store.freeze_home import ORIGIN
from tests.user import User

HERE = Path(__file__).parent


def thaw(version, folder):
    """Unpack the fixture, and tell it where it now lives."""
    with tarfile.open(HERE / f"format-{version}.tar.xz") as tar:
        tar.extractall(folder, filter="data")
    with closing(sqlite3.connect(folder / "home" / "store.sqlite")) as db, db:
        for table, column in [("states", "address"), ("letters", "address")] + [
            (table, "body") for table in ("states", "letters", "events")
        ]:
            moved = f"UPDATE {table} SET {column} = replace({column}, ?, ?)"
            db.execute(moved, (str(ORIGIN), str(folder)))
    for path in folder.rglob("*"):
        if path.is_file() and path.name != "store.sqlite" and bytes(ORIGIN) in path.read_bytes():
            path.write_bytes(path.read_bytes().replace(bytes(ORIGIN), bytes(folder)))


@pytest.mark.parametrize("version", range(1, len(MIGRATIONS) + 1))
def test_a_home_of_each_format_opens_and_its_run_goes_on(version, tmp_path, env, git):
    folder = tmp_path / "thawed"
    thaw(version, folder)
    autodev = User(folder / "project", env | {"AUTODEV_HOME": str(folder / "home")})
    try:
        events, status = autodev.events(follow=True), autodev.status()
        assert "Lend a hand." in autodev("inbox").stdout
    finally:
        autodev.leave()
    assert (status["state"], status["spendUsd"], status["maxSpendUsd"]) == ("completed", 1.5, 20)
    assert [task["title"] for task in status["tasks"]] == ["Two halves"]
    outcomes = [event["outcome"] for event in events if event["event"] == "turn.ended"]
    assert outcomes == ["ok", "limited", "interrupted", "ok", "ok"]
    assert git(folder / "project", "ls-tree", "--name-only", "autodev/r1").split() == ["one", "two"]
    assert "And mind the gap." in (folder / "agents" / "dev.prompt4").read_text()
