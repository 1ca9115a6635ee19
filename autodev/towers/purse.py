"""The actor that holds the towers' terms, and what they have spent tonight.

Once the night's cap is reached, its mailbox rejects turns, as a limited engine's does.
"""

from datetime import datetime
from typing import assert_never

from attrs import frozen

from actors import Question, Reject, Verdict
from autodev.codec import stored
from autodev.config.team import EngineSpec
from autodev.events import Event
from autodev.runs.messages import Cost
from autodev.store.durable import DELIVER, Durable
from autodev.store.journal import Journal
from autodev.store.step import Step

PURSE = "purse"
DEFAULT_CAP_USD = 5


@frozen(kw_only=True)
class TowerTerms:
    """From whoever last spoke to the towers or switched the mode on."""

    chain: tuple[EngineSpec, ...] = ()
    max_spend_usd: float = DEFAULT_CAP_USD
    path: str = ""
    metered: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


@stored("Funds")
@frozen(kw_only=True)
class Funds:
    terms: TowerTerms = TowerTerms()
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
class Equip(Question[None]):
    terms: TowerTerms


@frozen
class Draw(Question[Funds]):
    """May a turn start?"""

    sender: str


@stored("Spent")
@frozen
class Spent:
    night: datetime
    cost: Cost


@stored("PurseChanged")
@frozen
class PurseChanged:
    """To the towers: whatever held one up may have passed."""


PurseMessage = Equip | Draw | Spent | Event


async def funds_of(journal: Journal) -> Funds:
    return await journal.state(PURSE, Funds) or Funds()


class Purse(Durable[Funds, PurseMessage]):
    def __init__(self, journal: Journal) -> None:
        super().__init__(journal, PURSE, Funds())
        self._towers: dict[str, None] = {}

    def judge(self, message: PurseMessage) -> Verdict:
        funds = self.state
        if isinstance(message, Draw) and funds.left_usd <= 0:
            return Reject(
                f"The towers have spent ${funds.usd:.2f} of tonight's "
                f"${funds.terms.max_spend_usd:.2f} (maxSpendUsd in the home's tower.json)."
            )
        return DELIVER

    async def turned_away(self, message: object, verdict: object) -> None:
        if isinstance(message, Draw):
            self._towers[message.sender] = None

    async def decide(self, step: Step[Funds], message: PurseMessage) -> object:
        funds = step.state
        match message:
            case Draw(sender):
                self._towers[sender] = None
                return funds
            case Spent(night, cost):
                if night == funds.latest_night:
                    unknown = funds.unknown_turns + (not cost.known)
                    step.update(usd=round(funds.usd + cost.usd, 9), unknown_turns=unknown)
                return None
            case Equip(terms):
                step.update(terms=terms)
            case Event(event="auto.on"):
                step.state = Funds(terms=funds.terms, latest_night=message.at, away=True)
            case Event():
                step.update(away=False)
            case _:
                assert_never(message)
        for tower in self._towers if step.state != funds else ():
            step.send(tower, PurseChanged())
        return None
