"""Makes a tool of a class. Its docstring is what agents read, and its fields are the arguments.

A call reaches the role's handler as an instance of the class, or as what its `as_call` returns.
"""

from collections import defaultdict
from collections.abc import Callable
from typing import Annotated, Any, Literal, TypeVar, dataclass_transform, get_args, get_origin

import attrs

from autodev.config.validator import JSON_TYPES, FieldRule, json_fields, type_and_rule
from autodev.engines.provider import Role

T = TypeVar("T")


@attrs.frozen
class Tool:
    name: str
    description: str
    arguments: type[Any]
    schema: dict[str, Any]


TOOLS: dict[Role, list[Tool]] = defaultdict(list)


@dataclass_transform()
def tool(name: str, role: Role = "participant", note: str = "") -> Callable[[type[T]], type[T]]:
    """Make the class frozen, and offer it to this role. `note` is added to the description."""

    def register(cls: type[T]) -> type[T]:
        cls = attrs.frozen(cls)
        description = " ".join(f"{cls.__doc__} {note}".split())
        TOOLS[role].append(Tool(name, description, cls, _schema(cls)))
        return cls

    return register


def text(description: str, most: int = 4_000, pattern: str = "") -> FieldRule:
    return FieldRule(description, most, may_be_empty=False, pattern=pattern)


Url = Annotated[str, text("an http or https address", 2_000, r"^https?://[^\s/]\S*$")]


def _schema(annotation: Any) -> dict[str, Any]:
    expected, limits = type_and_rule(annotation)
    if attrs.has(expected):
        fields = json_fields(expected)
        return {
            "type": "object",
            "properties": {key: _schema(field.type) for key, field in fields.items()},
            "required": [key for key, field in fields.items() if field.default is attrs.NOTHING],
            "additionalProperties": False,
        }
    origin, parts = get_origin(expected) or expected, get_args(expected)
    size = "Items" if origin is tuple else "Length"
    keywords = {
        "type": JSON_TYPES[origin][0],
        "description": limits.description,
        f"min{size}": int(not limits.may_be_empty),
        f"max{size}": limits.most,
        "pattern": limits.pattern,
        "enum": origin is Literal and list(parts),
        "items": origin is tuple and _schema(parts[0]),
    }
    return {keyword: value for keyword, value in keywords.items() if value}
