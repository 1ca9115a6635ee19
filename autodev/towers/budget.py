"""The actor that holds the towers' terms, and what they have spent tonight.

Once the night's cap is reached, its mailbox rejects turns, as a limited engine's does.
"""

from datetime import datetime
from typing import assert_never

from attrs import frozen

from actors import Question, Reject, Verdict
from autodev import events
from autodev.codec import stored
from autodev.config.team import EngineSpec
from autodev.events import Event
from autodev.runs.messages import Cost
from autodev.store.durable import DELIVER, DurableActor
from autodev.store.journal import Journal
from autodev.store.step import Step

BUDGET = "budget"
DEFAULT_CAP_USD = 5


@frozen(kw_only=True)
class TowerConfig:
    """From whoever last spoke to the towers or switched the mode on."""

    chain: tuple[EngineSpec, ...] = ()
    max_spend_usd: float = DEFAULT_CAP_USD
    path: str = ""
    metered: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


@stored("Funds")
@frozen(kw_only=True)
class BudgetState:
    terms: TowerConfig = TowerConfig()
    latest_night: datetime | None = None
    away: bool = False
    usd: float = 0
    unknown_turns: int = 0

    @property
    def tonight(self) -> datetime | None:
        """A night is known by when it began."""
        return self.latest_night if self.away else None

    @property
    def left_usd(self) -> float:
        """By day the user sees each turn, so the cap bounds only the turn."""
        return self.terms.max_spend_usd - self.usd * self.away


@frozen
class SetTowerConfig(Question[None]):
    terms: TowerConfig


@frozen
class MaySpend(Question[BudgetState]):
    """May a turn start?"""

    sender: str


@stored("Spent")
@frozen
class TowerSpent:
    night: datetime
    cost: Cost


@stored("PurseChanged")
@frozen
class BudgetChanged:
    """To the towers: whatever held one up may have passed."""


BudgetMessage = SetTowerConfig | MaySpend | TowerSpent | Event


async def budget_of(journal: Journal) -> BudgetState:
    return await journal.state(BUDGET, BudgetState) or BudgetState()


class Budget(DurableActor[BudgetState, BudgetMessage]):
    def __init__(self, journal: Journal) -> None:
        super().__init__(journal, BUDGET, BudgetState())
        self._towers: dict[str, None] = {}

    def mailbox_policy(self, message: BudgetMessage) -> Verdict:
        funds = self.state
        if isinstance(message, MaySpend) and funds.left_usd <= 0:
            return Reject(
                f"The towers have spent ${funds.usd:.2f} of tonight's "
                f"${funds.terms.max_spend_usd:.2f} (maxSpendUsd in the home's tower.json)."
            )
        return DELIVER

    async def turned_away(self, message: object, verdict: object) -> None:
        if isinstance(message, MaySpend):
            self._towers[message.sender] = None

    async def decide(self, step: Step[BudgetState], message: BudgetMessage) -> object:
        funds = step.state
        match message:
            case MaySpend(sender):
                self._towers[sender] = None
                return funds
            case TowerSpent(night, cost):
                if night == funds.latest_night:
                    unknown = funds.unknown_turns + (not cost.known)
                    step.update(usd=round(funds.usd + cost.usd, 9), unknown_turns=unknown)
                return None
            case SetTowerConfig(terms):
                step.update(terms=terms)
            case Event(data=events.AutoOn()):
                step.state = BudgetState(terms=funds.terms, latest_night=message.at, away=True)
            case Event():
                step.update(away=False)
            case _:
                assert_never(message)
        for tower in self._towers if step.state != funds else ():
            step.send(tower, BudgetChanged())
        return None
