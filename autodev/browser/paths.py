"""Where a run's browser keeps things. None of it is in a worktree."""

from pathlib import Path

from attrs import frozen

EPHEMERAL = "ephemeral"


def saved_logins(profiles: Path, profile: str) -> Path:
    return profiles / f"{profile}.json"


@frozen
class BrowserPaths:
    profiles: Path
    run_folder: Path

    def logins(self, profile: str) -> Path:
        """An ephemeral run has a file of its own, for logins that are made during that run."""
        own = self.run_folder / "browser" / "logins.json"
        return own if profile == EPHEMERAL else saved_logins(self.profiles, profile)

    @property
    def screenshots(self) -> Path:
        return self.run_folder / "browser" / "screenshots"

    @property
    def pid_file(self) -> Path:
        return self.run_folder / "browser" / "keeper.pid"
