"""What a participant's file and tower.json may hold, and the rules for a participant's name."""

import unicodedata
from collections.abc import Collection, Set
from typing import Annotated

from attrs import asdict, evolve, fields_dict, frozen

from autodev.config.team import PROVIDER, RESERVED_NAMES, EngineSpec, Teammate
from autodev.config.validator import structure
from autodev.config.values import (
    DOLLARS,
    NAME,
    OBJECTS,
    WHOLE,
    InvalidField,
    InvalidValue,
    Text,
    describe,
)


@frozen
class _EngineWithFailover(EngineSpec):
    failover: Annotated[tuple[EngineSpec, ...], OBJECTS] = ()

    @property
    def chain(self) -> tuple[EngineSpec, ...]:
        first = EngineSpec(*(getattr(self, name) for name in fields_dict(EngineSpec)))
        return first, *self.failover


@frozen
class ParticipantFile(_EngineWithFailover):
    name: Text = ""
    role: Text = ""
    order: Annotated[int, WHOLE] | None = None

    @property
    def teammate(self) -> Teammate:
        return Teammate(self.name, self.chain, self.role)


@frozen
class TowerFile(_EngineWithFailover):
    provider: Annotated[str, PROVIDER] = ""
    max_spend_usd: Annotated[float, DOLLARS] | None = None

    def check_given(self, given: Set[str]) -> None:
        if not self.provider and given - {"maxSpendUsd"}:  # a cap alone keeps the default chain
            raise InvalidField("provider", PROVIDER.if_missing)
        super().check_given(given)


def folded(name: str) -> str:
    """For comparing names: macOS and Windows ignore case and Unicode form in folder names."""
    return unicodedata.normalize("NFC", name).casefold()


def check_name(name: object, taken: Collection[str]) -> str:
    checked = NAME.check("the name", name)
    if folded(checked) in RESERVED_NAMES:
        raise InvalidValue(f"the name {describe(name)} is reserved for AutoDev's own use")
    for other in taken:
        if folded(other) == folded(checked):
            raise InvalidValue(f"the team already has a participant named {describe(other)}")
    return checked


def parse_participant(name: str, content: object) -> ParticipantFile:
    participant = structure(content, ParticipantFile)
    if folded(participant.name or name) != folded(name):
        raise InvalidValue(f"name must be left out, or be {describe(name)} like the file")
    return evolve(participant, name=name)


def engine_fields(engine: EngineSpec) -> dict[str, object]:
    """An engine as it is written, without the fields that it leaves unset."""
    return {name: value for name, value in asdict(engine).items() if value}
