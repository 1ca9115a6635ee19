"""A forge obeys some phrases in what it is sent. An invisible character in each stops that."""

import re

_JOINER = "\u2060"
_VERB = r"\b(?:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|implement(?:s|ed|ing)?)"
_ISSUE = r"(?:issues?\s+)?(?:\S{0,200}#\d|https?://|[a-z]\w*-\d|\[(?:issue|work_item):)"
_CLOSING = rf"{_VERB}(?=[:\s]+{_ISSUE})"
_MENTION = r"(?<![a-z0-9])@\w"
_SKIPS_CI = r"(?<=\[)(?:(?:skip|no)[ _-](?:ci|actions)|(?:ci|actions)[ _-]skip)(?=\])|^skip-checks:"
_LINK = r"[@#!](?=\w)|\bgh(?=-\d)|\bwww(?=\.)|://"


def defused(text: str) -> str:
    """A commit message or title that closes no issue, mentions nobody and skips no CI."""
    return _split(text, _CLOSING, _MENTION, _SKIPS_CI)


def defused_prose(text: str) -> str:
    """It links to nothing either. Backslashes would not do: a forge undoes those first."""
    return _split(text, _CLOSING, _LINK)


def defused_code(text: str) -> str:
    """Code is never linked, and is changed as little as can be, since people copy it."""
    return _split(text, _CLOSING)


def _split(text: str, *phrases: str) -> str:
    pattern = re.compile("|".join(phrases), re.IGNORECASE | re.MULTILINE)
    return pattern.sub(lambda found: found[0][0] + _JOINER + found[0][1:], text)
