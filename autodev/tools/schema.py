"""Checks arguments against the small part of JSON Schema that the tools use."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

Schema = Mapping[str, Any]

_TYPES: Mapping[str, tuple[Any, str]] = {
    "object": (dict, "an object"),
    "array": (list, "a list"),
    "string": (str, "text"),
    "integer": (int, "a whole number"),
    "number": (float, "a number"),
    "boolean": (bool, "true or false"),
}


def fields(required: Mapping[str, Schema], optional: Mapping[str, Schema]) -> Schema:
    return {
        "type": "object",
        "properties": {**required, **optional},
        "required": list(required),
        "additionalProperties": False,
    }


def text(description: str, max_length: int) -> Schema:
    return {"type": "string", "description": description, "minLength": 1, "maxLength": max_length}


URL = {**text("an http or https address", 2_000), "pattern": r"^https?://[^\s/]\S*$"}


def problems(value: Any, schema: Schema, path: str = "") -> Iterator[str]:
    """Every one, so that an agent can mend its call in one go."""
    kind, in_words = _TYPES[schema["type"]]
    if type(value) is not kind and (type(value), kind) != (int, float):
        yield f"{path or 'the arguments'}: must be {in_words}"
    elif kind is dict:
        yield from _field_problems(value, schema, f"{path}." if path else "")
    elif "enum" in schema and value not in schema["enum"]:
        yield f"{path}: must be one of {', '.join(schema['enum'])}"
    elif "minLength" in schema and not value.strip():
        yield f"{path}: must not be empty"
    elif "pattern" in schema and not re.fullmatch(schema["pattern"], value):
        yield f"{path}: must be {schema['description']}"
    elif "minItems" in schema and not value:
        yield f"{path}: must not be empty"
    elif (most := schema.get("maxLength") or schema.get("maxItems")) and len(value) > most:
        yield f"{path}: is too long, at most {most} {'items' if kind is list else 'characters'}"
    elif kind is list:
        for place, item in enumerate(value):
            yield from problems(item, schema["items"], f"{path}[{place}]")


def _field_problems(value: Mapping[str, Any], schema: Schema, prefix: str) -> Iterator[str]:
    known = schema["properties"]
    for name, field in known.items():
        if value.get(name) is not None:  # models often send null for "not given"
            yield from problems(value[name], field, prefix + name)
        elif name in schema["required"]:
            yield f"{prefix}{name}: is required"
    for name in value:
        if name not in known:
            yield f"{prefix}{name}: is not one of {', '.join(known)}"
