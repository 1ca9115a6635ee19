"""Pushing a run's work, and opening its pull request."""

from collections.abc import Mapping

from attrs import field, frozen

from autodev.events import PrFailed, PrPushed
from autodev.host.commands.base import Command
from autodev.projects.pull_requests import PrPlan


class PlanPr(Command[PrPlan], route="prplan"):
    """It sends nothing. `env` holds the caller's credentials; without it, the host's are used."""

    run: str
    base: str | None = None
    env: Mapping[str, str] | None = field(default=None, repr=False)


class OpenPr(Command[PrPushed], route="pr"):
    run: str
    base: str | None = None
    env: Mapping[str, str] | None = field(default=None, repr=False)
    plan: PrPlan | None = None
    """What the user agreed to. If the push would now be another, nothing is sent."""


@frozen
class PrOutcome:
    """At most one is set."""

    pushed: PrPushed | None = None
    failed: PrFailed | None = None


class AwaitPr(Command[PrOutcome], route="prwait"):
    """Wait for a pull request that a completed run still owes, and give the latest result."""

    run: str
    after: int = 0
    """Leave out a result from this event or before."""
