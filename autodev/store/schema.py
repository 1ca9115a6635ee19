"""The store's format, and the way from each version of it to the next."""

import sqlite3
from collections.abc import Callable, Sequence
from pathlib import Path

from autodev.errors import StoreError
from autodev.store import format_2

Migration = Callable[[sqlite3.Connection], None]


def _create_tables(db: sqlite3.Connection) -> None:
    db.execute("CREATE TABLE states (address TEXT PRIMARY KEY, kind TEXT NOT NULL, body TEXT)")
    db.execute("CREATE TABLE letters (id INTEGER PRIMARY KEY, address TEXT, kind TEXT, body TEXT)")
    db.execute("CREATE TABLE events (seq INTEGER PRIMARY KEY, run TEXT, body TEXT NOT NULL)")


# A store's format version is the number of these that it has been through. Rows hold attrs
# values as JSON under their class's tag: a new field with a default needs no migration, and
# renaming or moving a field does.
MIGRATIONS: Sequence[Migration] = (_create_tables, format_2.migrate)


def upgrade(db: sqlite3.Connection, path: Path, migrations: Sequence[Migration]) -> None:
    (version,) = db.execute("PRAGMA user_version").fetchone()
    if version > len(migrations):
        raise StoreError(
            f"{path} was written by a newer AutoDev (format {version}; this one reads up to "
            f"{len(migrations)}), so it was left alone; upgrade AutoDev."
        )
    if version < len(migrations):
        with db:
            db.execute("BEGIN IMMEDIATE")
            for migrate in migrations[version:]:
                migrate(db)
            db.execute(f"PRAGMA user_version = {len(migrations)}")
