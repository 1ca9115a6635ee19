"""What a turn used, worked out from totals that accumulate over a resumed conversation."""

from operator import add, lt, sub

from attrs import asdict, astuple, frozen

from autodev.config.team import Price
from autodev.engines.provider import Conversation


@frozen
class Usage:
    usd: float = 0
    input_tokens: int = 0
    """Includes the cached tokens."""
    cached_tokens: int = 0
    output_tokens: int = 0

    @classmethod
    def of(cls, conversation: Conversation) -> "Usage":
        return cls(*astuple(conversation)[1:])

    def in_conversation(self, id: str) -> Conversation:
        return Conversation(id, **asdict(self))

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __bool__(self) -> bool:
        return bool(self.usd or self.tokens)

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(*map(add, astuple(self), astuple(other)))


@frozen
class UsageReport:
    """A conversation's totals, and the part that this turn added, if the CLI reports it."""

    totals: Usage
    own: Usage | None = None

    def since(self, earlier: Usage) -> Usage:
        """What has not been counted yet.

        It is the larger of two amounts. The totals' growth covers an earlier turn that died before
        it could report. The turn's own part covers totals that restarted or went back.
        """
        now, before = astuple(self.totals), astuple(earlier)
        restarted = any(map(lt, now, before))
        at_least = self.own or (self.totals if restarted else Usage())
        return Usage(*map(max, map(sub, now, before), astuple(at_least)))


@frozen
class Rates:
    """Dollars per million tokens."""

    input: float
    cached: float
    output: float

    @classmethod
    def of(cls, price: Price) -> "Rates":
        return cls(price.input, price.input, price.output)

    def cost(self, usage: Usage) -> float:
        fresh = max(usage.input_tokens - usage.cached_tokens, 0)
        input_cost = fresh * self.input + usage.cached_tokens * self.cached
        return (input_cost + usage.output_tokens * self.output) / 1e6
