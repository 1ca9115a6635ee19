"""Where a home is, and what it keeps where."""

import os
from pathlib import Path


class Home:
    """One folder of machine-wide state, owned by one host at a time."""

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        self.path = Path(path or os.environ.get("AUTODEV_HOME") or _usual_folder()).absolute()
        self.config = self.path / "config.json"
        self.store = self.path / "store.sqlite"
        self.lock = self.path / "host.lock"
        self.server = self.path / "server.json"
        self.log = self.path / "server.log"
        self.bin = self.path / "bin"
        self.work = self.path / "work"

    def create(self) -> None:
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)


def _usual_folder() -> Path:
    import platformdirs  # not at the top: quick commands should not pay for it needlessly

    return platformdirs.user_data_path("autodev", appauthor=False)
