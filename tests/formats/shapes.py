"""The JSON shape of a type, in a form that does not depend on any class's name."""

import types
import typing
from collections.abc import Mapping, Sequence

import attrs

REQUIRED = "required"


def shape(kind, path=""):
    """A set of facts, such as `team[].name: str`. A compatible change only adds to it."""
    origin, parts = typing.get_origin(kind) or kind, typing.get_args(kind)
    if origin in (typing.Union, types.UnionType):
        return set().union(*(shape(part, path) for part in parts))
    if origin is typing.Annotated:
        return shape(parts[0], path)
    if origin is typing.Literal:
        return {f"{path}: {value!r}" for value in parts}
    if origin in (dict, Mapping):
        return shape(parts[1], f"{path}.*")
    if origin in (tuple, list, Sequence):
        return shape(parts[0], f"{path}[]")
    if not attrs.has(kind):
        return {f"{path}: {kind.__name__}"}
    facts = set()
    for field in attrs.fields(attrs.resolve_types(kind)):
        place = f"{path}.{camel_case(field.name)}".lstrip(".")
        facts |= shape(field.type, place)
        if field.default is attrs.NOTHING:
            facts.add(f"{place}: {REQUIRED}")
    return facts


def camel_case(name):
    first, *rest = name.split("_")
    return first + "".join(map(str.capitalize, rest))


def breaks(pinned, current, *, is_read):
    """What would stop JSON of the pinned shape from being read, or from being written."""
    lost = {f"lost {fact}" for fact in pinned - current if not fact.endswith(REQUIRED)}
    known = {fact.partition(":")[0] for fact in pinned}

    def had_a_parent(fact):
        parent = fact.partition(":")[0].rpartition(".")[0]
        return not parent or any(path.startswith(f"{parent}.") for path in known)

    needed = {f"now {it}" for it in current - pinned if it.endswith(REQUIRED) and had_a_parent(it)}
    return sorted(lost | needed if is_read else lost)
