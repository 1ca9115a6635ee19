"""A settings object, in which a key may be nested (`{"a": {"b": 1}}`) or flat (`{"a.b": 1}`)."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from attrs import frozen

from autodev.config.files import PROJECT_FOLDER
from autodev.config.keys import KEYS, Scope, keys_under
from autodev.config.values import InvalidValue

Document = Mapping[str, object]

_MOST_DOTS = max(name.count(".") for name in KEYS)


@frozen
class FileContents:
    values: Mapping[str, object]
    ignored: tuple[str, ...]
    """Names that are not settings, or are settings that belong in another file."""


def project_file(project: Path) -> Path:
    return project / PROJECT_FOLDER / "config.json"


def validate(document: Document, scope: Scope) -> FileContents:
    """Check every value, and name each invalid one. A project may hold the machine's keys too."""
    values: dict[str, object] = {}
    ignored, problems = [], []
    for name, value in _entries(document):
        key = KEYS.get(name)
        if keys_under(name):
            if value is not None:
                problems.append(f"{name} must be an object, for keys such as {keys_under(name)[0]}")
        elif key is None or (scope, key.scope) == ("machine", "project"):
            ignored.append(name)
        elif key.kind.is_given(value):
            try:
                checked = key.kind.check(name, value)
                if values.setdefault(name, checked) != checked:
                    raise InvalidValue(f"{name} is given twice, with different values")
            except InvalidValue as problem:
                problems.append(str(problem))
    if problems:
        raise InvalidValue("; ".join(problems))
    return FileContents(values, tuple(ignored))


def with_value(document: Document, name: str, value: object) -> dict[str, object]:
    """A copy with the key set, in nested form only."""
    block, _, rest = name.partition(".")
    if not rest:
        return {**document, name: value}
    old = document.get(block)
    nested = with_value(old if isinstance(old, Mapping) else {}, rest, value)
    return without(document, name) | {block: nested}


def without(document: Document, name: str) -> dict[str, object]:
    """A copy without the key, whether nested or flat, and without any block left empty by that."""
    kept: dict[str, object] = {}
    for entry, value in document.items():
        if isinstance(value, Mapping) and value and name.startswith(f"{entry}."):
            if rest := without(value, name.removeprefix(f"{entry}.")):
                kept[entry] = rest
        elif entry != name:
            kept[entry] = value
    return kept


def _entries(document: Document, prefix: str = "") -> Iterator[tuple[str, object]]:
    for entry, value in document.items():
        name = f"{prefix}{entry}"
        if isinstance(value, Mapping) and name not in KEYS and name.count(".") < _MOST_DOTS:
            yield from _entries(value, f"{name}.")
        else:
            yield name, value
