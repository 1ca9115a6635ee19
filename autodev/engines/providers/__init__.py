"""The providers that come with AutoDev."""

from autodev.engines.provider import Provider
from autodev.engines.providers.acp_agent import AcpAgent
from autodev.engines.providers.claude import Claude
from autodev.engines.providers.codex import Codex
from autodev.engines.providers.command import Command
from autodev.engines.providers.gemini import Gemini


def built_in() -> dict[str, Provider]:
    return {
        "claude": Claude(),
        "codex": Codex(),
        "command": Command(),
        "gemini": Gemini(),
        "acp": AcpAgent(),
    }
