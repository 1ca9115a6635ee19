"""Reading the fields of a JSON object that a person wrote."""

from collections.abc import Collection, Mapping
from typing import TypeVar

from autodev.config.values import InvalidValue, Kind, describe, nearest

T = TypeVar("T")


class Fields:
    """An object's fields, each known by its full path so that a message can point at it."""

    def __init__(self, content: object, known: Collection[str], path: str = "") -> None:
        if not isinstance(content, Mapping):
            raise InvalidValue(f"{path} must be an object in braces, not {describe(content)}")
        self._content = content
        self._prefix = f"{path}." if path else ""
        for name in map(str, content):
            if name not in known:
                unknown = describe(self.path(name))
                raise InvalidValue(
                    f"{unknown} is not a field; the nearest is {nearest(name, known)}"
                )

    def path(self, name: str) -> str:
        return self._prefix + name

    def has(self, name: str) -> bool:
        return self._content.get(name) is not None

    def optional(self, name: str, kind: Kind[T]) -> T | None:
        value = self._content.get(name)
        return kind.check(self.path(name), value) if kind.is_given(value) else None

    def required(self, name: str, kind: Kind[T]) -> T:
        value = self.optional(name, kind)
        if value is None:
            raise InvalidValue(f"{self.path(name)} is missing, and must be {kind.expected}")
        return value

    def nested(self, name: str, known: Collection[str]) -> "Fields | None":
        value = self._content.get(name)
        return None if value is None else Fields(value, known, self.path(name))

    def objects(self, name: str, known: Collection[str]) -> "list[Fields]":
        items, path = self._content.get(name), self.path(name)
        if not isinstance(items, list | tuple | None):
            raise InvalidValue(f"{path} must be a list of objects, not {describe(items)}")
        return [Fields(item, known, f"{path}[{at}]") for at, item in enumerate(items or ())]
