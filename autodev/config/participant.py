"""A participant as it is written: an engine's fields, a role, an order and a failover list."""

import unicodedata
from collections.abc import Collection

from attrs import asdict, evolve, frozen

from autodev.config.fields import Fields
from autodev.config.settings import COMMAND_PROVIDERS
from autodev.config.team import RESERVED_NAMES, EngineSpec, Price, Teammate
from autodev.config.values import (
    BOOLEAN,
    COMMAND,
    NAME,
    RATE,
    TEXT,
    WHOLE,
    InvalidValue,
    describe,
)

ENGINE_FIELDS = ("provider", "model", "effort", "command", "overage", "price")
_PARTICIPANT_FIELDS = ("name", "role", "order", "failover", *ENGINE_FIELDS)
_PROVIDER = evolve(TEXT, expected='a name such as "claude" or "codex"')


@frozen
class Participant:
    teammate: Teammate
    order: int | None


def folded(name: str) -> str:
    """Names that fold alike would share one folder on macOS and Windows."""
    return unicodedata.normalize("NFC", name).casefold()


def check_name(name: object, taken: Collection[str]) -> str:
    checked = NAME.check("the name", name)
    if folded(checked) in RESERVED_NAMES:
        raise InvalidValue(f"the name {describe(name)} is reserved for AutoDev's own use")
    for other in taken:
        if folded(other) == folded(checked):
            raise InvalidValue(f"the team already has a participant named {describe(other)}")
    return checked


def parse_participant(name: str, content: object) -> Participant:
    fields = Fields(content, _PARTICIPANT_FIELDS)
    if folded(fields.optional("name", TEXT) or name) != folded(name):
        raise InvalidValue(f"name must be left out, or be {describe(name)} like the file")
    teammate = Teammate(name, chain_of(fields), fields.optional("role", TEXT) or "")
    return Participant(teammate, fields.optional("order", WHOLE))


def chain_of(fields: Fields) -> tuple[EngineSpec, ...]:
    return _engine(fields), *map(_engine, fields.objects("failover", ENGINE_FIELDS))


def engine_fields(engine: EngineSpec) -> dict[str, object]:
    """An engine as it is written, without the fields that it leaves unset."""
    return {name: value for name, value in asdict(engine).items() if value}


def _engine(fields: Fields) -> EngineSpec:
    provider = fields.required("provider", _PROVIDER)
    read = fields.required if provider in COMMAND_PROVIDERS else fields.optional
    price = fields.nested("price", ("input", "output"))
    return EngineSpec(
        provider=provider,
        model=fields.optional("model", TEXT),
        effort=fields.optional("effort", TEXT),
        command=read("command", COMMAND) or (),
        overage=fields.optional("overage", BOOLEAN) or False,
        price=_price(price) if price else None,
    )


def _price(fields: Fields) -> Price:
    return Price(fields.required("input", RATE), fields.required("output", RATE))
