"""The claim that is being audited, and how many have failed."""

from typing import Literal

from attrs import frozen

from autodev.config.team import EngineSpec
from autodev.runs.repository import CheckResult


@frozen(kw_only=True)
class Claim:
    """A participant's word that the goal is met."""

    by: str
    engine: EngineSpec
    text: str
    stage: Literal["made", "checking", "auditing"] = "made"
    check: CheckResult | None = None


@frozen
class Audit:
    claim: Claim | None = None
    gaps: int = 0
    """How many claims in a row were found to have gaps."""
