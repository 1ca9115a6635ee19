"""The settings that a run works under."""

from typing import Literal

from attrs import frozen


@frozen(kw_only=True)
class Settings:
    """A project's keys, resolved. Runs store this, so the machine's secrets are not in it."""

    provider: str | None = None
    model: str | None = None
    effort: str | None = None
    autocompact: str | None = None
    claude_args: str | None = None
    codex_args: str | None = None
    gemini_args: str | None = None
    max_iterations: int = 200
    max_spend_usd: float | None = None
    max_runtime_min: float | None = None
    max_accept_checks: int = 3
    max_wait_min: float = 240
    wait_recheck_max_min: float = 30
    turn_timeout_min: float = 120
    max_parallel: int = 3
    setup_command: str | None = None
    verify_command: str | None = None
    gate_mode: Literal["auto", "gated"] = "auto"
    checkpoints: bool = True
    computer_use_enabled: bool = False
    computer_use_headless: bool = True
    computer_use_profile: str = "default"
