"""A participant as it is written: an engine's fields, a role, an order and a failover list."""

import unicodedata
from collections.abc import Collection, Mapping
from typing import TypeVar

from attrs import asdict, evolve, frozen

from autodev.config.team import RESERVED_NAMES, EngineSpec, Price, Teammate
from autodev.config.values import (
    BOOLEAN,
    COMMAND,
    NAME,
    RATE,
    TEXT,
    WHOLE,
    Kind,
    Unfit,
    describe,
    nearest,
)

T = TypeVar("T")

_ENGINE_FIELDS = ("provider", "model", "effort", "command", "overage", "price")
_PARTICIPANT_FIELDS = ("name", "role", "order", "failover", *_ENGINE_FIELDS)
_PROVIDERS_WITH_A_COMMAND = ("command", "acp")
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
        raise Unfit(f"the name {describe(name)} is reserved for AutoDev's own use")
    for other in taken:
        if folded(other) == folded(checked):
            raise Unfit(f"the team already has a participant named {describe(other)}")
    return checked


def parse_participant(name: str, content: object) -> Participant:
    fields = _Fields(content, _PARTICIPANT_FIELDS)
    if folded(fields.optional("name", TEXT) or name) != folded(name):
        raise Unfit(f"name must be left out, or be {describe(name)} like the file")
    chain = (_engine(fields), *map(_engine, fields.objects("failover", _ENGINE_FIELDS)))
    teammate = Teammate(name, chain, fields.optional("role", TEXT) or "")
    return Participant(teammate, fields.optional("order", WHOLE))


def engine_fields(engine: EngineSpec) -> dict[str, object]:
    """An engine as it is written, without the fields that it leaves unset."""
    return {name: value for name, value in asdict(engine).items() if value}


class _Fields:
    """An object's fields, each known by its full path so that a message can point at it."""

    def __init__(self, content: object, known: Collection[str], path: str = "") -> None:
        if not isinstance(content, Mapping):
            raise Unfit(f"{path} must be an object in braces, not {describe(content)}")
        self._content = content
        self._prefix = f"{path}." if path else ""
        for name in map(str, content):
            if name not in known:
                unknown = describe(self._prefix + name)
                raise Unfit(f"{unknown} is not a field; the nearest is {nearest(name, known)}")

    def optional(self, name: str, kind: Kind[T]) -> T | None:
        value = self._content.get(name)
        return kind.check(self._prefix + name, value) if kind.is_given(value) else None

    def required(self, name: str, kind: Kind[T]) -> T:
        value = self.optional(name, kind)
        if value is None:
            raise Unfit(f"{self._prefix}{name} is missing, and must be {kind.expected}")
        return value

    def nested(self, name: str, known: Collection[str]) -> "_Fields | None":
        value = self._content.get(name)
        return None if value is None else _Fields(value, known, self._prefix + name)

    def objects(self, name: str, known: Collection[str]) -> "list[_Fields]":
        items = self._content.get(name)
        if not isinstance(items, list | tuple | None):
            raise Unfit(f"{name} must be a list of objects, not {describe(items)}")
        return [_Fields(item, known, f"{name}[{at}]") for at, item in enumerate(items or ())]


def _engine(fields: _Fields) -> EngineSpec:
    provider = fields.required("provider", _PROVIDER)
    read = fields.required if provider in _PROVIDERS_WITH_A_COMMAND else fields.optional
    price = fields.nested("price", ("input", "output"))
    return EngineSpec(
        provider=provider,
        model=fields.optional("model", TEXT),
        effort=fields.optional("effort", TEXT),
        command=read("command", COMMAND) or (),
        overage=fields.optional("overage", BOOLEAN) or False,
        price=_price(price) if price else None,
    )


def _price(fields: _Fields) -> Price:
    return Price(fields.required("input", RATE), fields.required("output", RATE))
