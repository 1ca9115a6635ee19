"""Env files, in the part of the syntax on which sh and the dotenv libraries agree.

They disagree on every escape sequence, so a value is always written unescaped.
"""

import re

from autodev.errors import BadInput

_KEY = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_FORBIDDEN = re.compile("[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")
_UNSAFE_IN_QUOTE = {
    "": re.compile(r"[^A-Za-z0-9_@%+=:,./-]"),
    "'": re.compile(r"'|\\\\|\\\Z|\$\{"),  # python-dotenv reads `\\` and `${` even here
    '"': re.compile(r'["$`\\]'),
}
_ASSIGNMENT = re.compile(
    rb"""
    ^(?P<prefix>[ \t]*(?:export[ \t]+)?) (?P<key>[\w.-]+) [ \t]*=[ \t]*
    (?: '(?P<single>[^']*)' | "(?P<double>(?:\\[\s\S]|[^"\\])*)" | (?!\#)(?P<bare>.*?) )
    (?:[ \t]+\#.*|[ \t\r]*)$
    """,
    re.MULTILINE | re.VERBOSE,
)


def validate(key: str, value: str) -> None:
    if not _KEY.fullmatch(key):
        raise BadInput("key: use only letters, digits and underscores, with no digit first.")
    if not value:
        raise BadInput("The secret is empty; give its value.")
    if not can_hold(value):
        raise BadInput(
            "The secret has control characters, or a mix of quotes, backslashes and `$`, that "
            "shells and dotenv libraries would read differently; use another, or encode it."
        )


def can_hold(value: str) -> bool:
    return _quoted(value) is not None


def value_of(content: bytes, key: str) -> str:
    """The last assignment counts. With none, the value is empty."""
    found = (match for match in _ASSIGNMENT.finditer(content) if match["key"] == key.encode())
    values = [match["single"] or match["double"] or match["bare"] or b"" for match in found]
    return values[-1].decode(errors="surrogateescape") if values else ""


def with_value(content: bytes, key: str, value: str) -> bytes:
    """Every other line stays as it is."""
    name, line = key.encode(), f"{key}={_quoted(value)}".encode()
    if any(match["key"] == name for match in _ASSIGNMENT.finditer(content)):
        return _ASSIGNMENT.sub(
            lambda match: match["prefix"] + line if match["key"] == name else match[0], content
        )
    return (content.removesuffix(b"\n") + b"\n" if content else b"") + line + b"\n"


def _quoted(value: str) -> str | None:
    quotes = (quote for quote, unsafe in _UNSAFE_IN_QUOTE.items() if not unsafe.search(value))
    return None if _FORBIDDEN.search(value) else next((q + value + q for q in quotes), None)
