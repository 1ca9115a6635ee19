"""Reading and writing the JSON files that people also edit by hand."""

import json
import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from autodev.config.values import InvalidValue, describe
from autodev.errors import AutoDevError

PROJECT_FOLDER = ".autodev"


def read_object(path: Path) -> dict[str, object]:
    """The object that a file holds. A missing or blank file holds an empty one."""
    try:
        content = json.loads(path.read_bytes(), object_pairs_hook=_without_repeats)
    except FileNotFoundError:
        if path.is_symlink():
            raise InvalidValue("it is a link to a file that does not exist") from None
        return {}
    except OSError as error:
        raise InvalidValue(f"it cannot be opened: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InvalidValue(f"line {line} is not saved as UTF-8") from None
    except json.JSONDecodeError as error:
        if not error.doc.strip():
            return {}
        raise InvalidValue(_syntax_error(error)) from None
    except (ValueError, RecursionError):
        raise InvalidValue("it holds a number too long, or nesting too deep, to read") from None
    if not isinstance(content, dict):
        raise InvalidValue(f"it must hold one JSON object in braces, not {describe(content)}")
    return content


def write_object(path: Path, content: Mapping[str, object], *, private: bool = False) -> None:
    """Replace the file, or the one it links to, in a single step."""
    target = path.resolve()
    temporary = target.with_name(f".{target.name}.{os.urandom(4).hex()}")
    text = json.dumps(content, indent=2, ensure_ascii=False) + "\n"
    try:
        target.parent.mkdir(mode=0o700 if private else 0o777, parents=True, exist_ok=True)
        temporary.touch(mode=0o600 if private else 0o666, exist_ok=False)
        with temporary.open("wb") as file:
            # Half a surrogate pair has no UTF-8 form; this gives it back as its JSON escape.
            file.write(text.encode(errors="backslashreplace"))
            file.flush()
            os.fsync(file.fileno())
        if target.exists() and not private:
            shutil.copymode(target, temporary)
        temporary.replace(target)
    except OSError as error:
        raise AutoDevError(f"Could not write {path}: {error.strerror}.") from None
    finally:
        with suppress(OSError):
            temporary.unlink()


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    content: dict[str, object] = {}
    for name, value in pairs:
        if name in content and content[name] != value:
            raise InvalidValue(f"{describe(name)} is given twice, with different values")
        content[name] = value
    return content


def _syntax_error(error: json.JSONDecodeError) -> str:
    # From 3.13, Python blames a trailing comma. Before, it blames the bracket that follows.
    at = error.pos + error.doc.startswith(",", error.pos)
    before, after = error.doc[:at].rstrip(), error.doc[at:].lstrip()
    if before.endswith(",") and after.startswith(("}", "]")):
        line = before.count("\n") + 1
        return f"line {line} has a trailing comma, which JSON does not allow"
    if after.startswith(("//", "/*", "#")):
        return f"line {error.lineno} has a comment, which JSON does not allow"
    cause = error.msg.removesuffix(" at").removesuffix(" starting")
    return f"line {error.lineno}, column {error.colno} is not valid JSON: {cause}"
