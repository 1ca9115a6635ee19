"""Values to JSON and back, with camelCase keys and UTC times, for the store and the wire alike."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Any, TypeVar

import attrs
from cattrs.gen import make_dict_structure_fn, make_dict_unstructure_fn, override
from cattrs.preconf.json import make_converter

T = TypeVar("T")

SPARSE = {"sparse": True}
"""Metadata for a field that is left out of the JSON while it has its default."""


class Tags(dict[str, type[Any]]):
    """Maps fixed JSON names to classes, so that renaming a class breaks nobody."""

    def __init__(self) -> None:
        self.tag_of: dict[type, str] = {}

    def add(self, tag: str, kind: type[T]) -> type[T]:
        assert tag not in self, f"two classes have the tag {tag}"
        self[tag], self.tag_of[kind] = kind, tag
        return kind


STORED = Tags()


def stored(tag: str) -> Callable[[type[T]], type[T]]:
    """Mark an actor's state, or a message that is sent through the store."""
    return lambda kind: STORED.add(tag, kind)


def iso(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat().replace("+00:00", "Z")


def encode(value: object) -> Any:
    return _converter.unstructure(value)


def decode(data: object, kind: type[T]) -> T:
    return _converter.structure(data, kind)


def _camel_case(kind: type) -> dict[str, Any]:
    def renamed(name: str) -> str:
        first, *rest = name.split("_")
        return first + "".join(map(str.capitalize, rest))

    return {
        field.name: override(rename=renamed(field.name), omit_if_default=field.metadata == SPARSE)
        for field in attrs.fields(kind)
    }


_converter = make_converter(unstruct_collection_overrides={Sequence: list})
_converter.register_unstructure_hook(datetime, iso)
_converter.register_unstructure_hook_factory(
    attrs.has, lambda kind: make_dict_unstructure_fn(kind, _converter, **_camel_case(kind))
)
_converter.register_structure_hook_factory(
    attrs.has, lambda kind: make_dict_structure_fn(kind, _converter, **_camel_case(kind))
)
