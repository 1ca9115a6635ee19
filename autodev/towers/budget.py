"""The actor that holds the towers' config, and what they have spent tonight.

Once the night's cap is reached, its mailbox rejects turns, just as a limited account's does.
"""

from collections.abc import Mapping
from datetime import datetime
from typing import assert_never

from attrs import field, frozen

from actors import Question, Reject, Verdict
from autodev import events
from autodev.codec import stored
from autodev.config.team import EngineSpec
from autodev.events import Event
from autodev.store.durable import DELIVER, DurableActor
from autodev.store.journal import Journal
from autodev.store.step import Step
from autodev.turns.report import Cost

BUDGET = "purse"  # its address in users' stores
DEFAULT_CAP_USD = 5


@frozen(kw_only=True)
class TowerConfig:
    """Set by the user's latest command that talks to the towers or switches auto mode on."""

    chain: tuple[EngineSpec, ...] = ()
    max_spend_usd: float = DEFAULT_CAP_USD
    path: str = ""
    metered: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


@stored("Funds")
@frozen(kw_only=True)
class BudgetState:
    config: TowerConfig = TowerConfig()
    latest_night: datetime | None = None
    away: bool = False
    usd: float = 0
    unknown_turns: int = 0

    @property
    def tonight(self) -> datetime | None:
        """When the current night began, which serves as its id. None by day."""
        return self.latest_night if self.away else None

    @property
    def left_usd(self) -> float:
        """By day the user sees each turn, so the cap applies to each turn and not to their sum."""
        return self.config.max_spend_usd - self.usd * self.away


@frozen
class SetTowerConfig(Question[None]):
    config: TowerConfig
    env: Mapping[str, str] = field(repr=False)


@frozen
class GetTowerEnv(Question[Mapping[str, str] | None]):
    """The environment last set. It may hold keys, so it is not stored: None after a restart."""


@frozen
class MaySpend(Question[tuple[BudgetState, Mapping[str, str] | None]]):
    """May a turn start? The answer also has the environment for it."""

    sender: str


@stored("Spent")
@frozen
class TowerSpent:
    night: datetime
    cost: Cost


@stored("PurseChanged")
@frozen
class BudgetChanged:
    """Tells the towers to try again, since the cap or the config may now allow a turn."""


BudgetMessage = SetTowerConfig | GetTowerEnv | MaySpend | TowerSpent | Event


async def budget_of(journal: Journal) -> BudgetState:
    return await journal.state(BUDGET, BudgetState) or BudgetState()


class Budget(DurableActor[BudgetState, BudgetMessage]):
    def __init__(self, journal: Journal) -> None:
        super().__init__(journal, BUDGET, BudgetState())
        self._towers: dict[str, None] = {}
        self._env: Mapping[str, str] | None = None

    def mailbox_policy(self, message: BudgetMessage) -> Verdict:
        budget = self.state
        if isinstance(message, MaySpend) and budget.left_usd <= 0:
            return Reject(
                f"The towers have spent ${budget.usd:.2f} of tonight's "
                f"${budget.config.max_spend_usd:.2f} (maxSpendUsd in the home's tower.json)."
            )
        return DELIVER

    async def turned_away(self, message: object, verdict: object) -> None:
        if isinstance(message, MaySpend):
            self._towers[message.sender] = None

    async def decide(self, step: Step[BudgetState], message: BudgetMessage) -> object:
        budget = step.state
        match message:
            case MaySpend(sender):
                self._towers[sender] = None
                return budget, self._env
            case GetTowerEnv():
                return self._env
            case TowerSpent(night, cost):
                if night == budget.latest_night:
                    unknown = budget.unknown_turns + (not cost.known)
                    step.update(usd=round(budget.usd + cost.usd, 9), unknown_turns=unknown)
                return None
            case SetTowerConfig(config, env):
                self._env = env
                step.update(config=config)
            case Event(data=events.AutoOn()):
                step.state = BudgetState(config=budget.config, latest_night=message.at, away=True)
            case Event():
                step.update(away=False)
            case _:
                assert_never(message)
        for tower in self._towers if step.state != budget else ():
            step.send(tower, BudgetChanged())
        return None
