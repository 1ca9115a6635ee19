"""Running set-up, checks and monitors in a worktree."""

import hashlib
import json
import os
from pathlib import Path

import anyio
from attrs import frozen

from autodev.git import disk
from autodev.git.dropping import guarding_secrets
from autodev.git.environment import worktree_env
from autodev.git.worktree import GitWorktree
from autodev.processes.launcher import Program
from autodev.runs.repository import CheckResult, CommandSettings
from autodev.text import plain, tail

_STAMP = ".autodev-setup"
_OUTPUT_LIMIT = 4000
_MANIFESTS = (
    *("pyproject.toml", "setup.py", "setup.cfg", "Pipfile", "environment.y*ml", ".python-version"),
    *("*requirements*.txt", "*requirements*.in", "requirements/*", "constraints*.txt"),
    *("package.json", "npm-shrinkwrap.json", "pnpm-workspace.yaml", "deno.json*", "bun.lockb"),
    *("Cargo.toml", "go.mod", "go.sum", "go.work", "Gemfile", "*.gemspec", "composer.json"),
    *("pom.xml", "*.gradle", "*.gradle.kts", "libs.versions.toml", "build.sbt", "mix.exs"),
    *("*.csproj", "*.fsproj", "Directory.Packages.props", "Package.swift", "Package.resolved"),
    *("pubspec.yaml", "Podfile", "conanfile.*", "vcpkg.json", "*.cabal", "stack.yaml"),
    *("*.lock", "*.lockfile", "*-lock.json", "*-lock.yaml", "*.lock.json", "pylock*.toml"),
)


@frozen
class Setup:
    command: str
    fingerprint: bytes


@frozen
class Commands:
    bench: GitWorktree
    slot: int
    tooling: CommandSettings

    @property
    def env(self) -> dict[str, str]:
        bench, given = self.bench, self.tooling.env
        own = {"GIT_CONFIG_GLOBAL": str(bench.agent_git.own_global_config(given))}
        return worktree_env(given, bench.clone.project, bench.path, self.slot) | own

    def due_setup(self) -> Setup | None:
        """Set-up is due until it has passed here with this command and these manifests."""
        command = self.tooling.setup_command
        if not command:
            return None
        patterns = (f":(glob)**/{name}" for name in _MANIFESTS)
        fingerprint = digest(command, *self.bench.list_files("--stage", "--", *patterns)).encode()
        return None if fingerprint == disk.read(self._stamp) else Setup(command, fingerprint)

    async def set_up(self, setup: Setup) -> CheckResult:
        await disk.off_loop(disk.remove, self._stamp)
        result = await self._occupy(setup.command, "setup.log", self.env)
        if result.passed:
            await disk.off_loop(disk.write, self._stamp, setup.fingerprint)
        return result

    async def check(self, command: str) -> CheckResult:
        # Python would trust a .pyc after an edit of the same size within the same second.
        return await self._occupy(command, "check.log", self.env | {"PYTHONDONTWRITEBYTECODE": "1"})

    async def monitor(self, number: int, command: str) -> CheckResult:
        """With a pid file of its own, turns neither wait for it nor end it."""
        pid_file = self.bench.monitors / f"{number}.pid"
        await self.bench.clone.launcher.end_leftovers(pid_file)
        if not disk.is_folder(self.bench.path):
            return CheckResult(command, False, "[the worktree is gone]")
        return await self._run(command, self.env, pid_file, pid_file.with_suffix(".log"))

    @property
    def _stamp(self) -> Path:
        """It lies among set-up's products, so that a `git clean -x` takes it with them."""
        return self.bench.path / _STAMP

    async def _occupy(self, command: str, log: str, env: dict[str, str]) -> CheckResult:
        async with guarding_secrets(self.bench):
            return await self._run(command, env, self.bench.pid_file, self.bench.records / log)

    async def _run(
        self, command: str, env: dict[str, str], pid_file: Path, log: Path
    ) -> CheckResult:
        if os.name == "nt":  # cmd cannot read the quoting that an argument would get
            argv, env = ["cmd", "/d", "/c", "%AUTODEV_COMMAND%"], env | {"AUTODEV_COMMAND": command}
        else:
            argv = ["/bin/sh", "-c", command]
        blanks = await disk.off_loop(self.bench.secrets.blanks)
        timeout = anyio.move_on_after(self.tooling.timeout_s)
        program = Program(
            argv=argv,
            cwd=self.bench.path,
            env=env,
            pid_file=pid_file,
            log=log,
            merge_stderr=True,
            scope=timeout,
            redactor=blanks,
        )
        ended = await self.bench.clone.launcher.run(program)
        # Without its colours, the output may spell a secret that it did not before.
        output = tail(blanks.text(plain(ended.stdout)), _OUTPUT_LIMIT)
        if timeout.cancelled_caught:
            note = f"[timed out after {self.tooling.timeout_s:g} seconds]"
            return CheckResult(command, False, f"{output}\n{note}".lstrip())
        return CheckResult(command, ended.code == 0, output)


def digest(*parts: str | None) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()
