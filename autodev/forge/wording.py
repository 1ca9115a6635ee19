"""A forge obeys some phrases in commit messages. An invisible character in each stops that."""

import re

_JOINER = "\u2060"
_CLOSING = r"\b(?:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|implement(?:s|ed|ing)?)"
_ISSUE = r"(?:issues?\s+)?(?:\S{0,200}#\d|https?://|[a-z]\w*-\d|\[(?:issue|work_item):)"
_OBEYED = re.compile(
    "|".join(
        [
            rf"{_CLOSING}(?=[:\s]+{_ISSUE})",
            r"(?<![a-z0-9])@\w",
            r"(?<=\[)(?:(?:skip|no)[ _-](?:ci|actions)|(?:ci|actions)[ _-]skip)(?=\])",
            r"^skip-checks(?=:)",
        ]
    ),
    re.IGNORECASE | re.MULTILINE,
)


def defused(text: str) -> str:
    """It reads the same, but closes no issue, mentions nobody and skips no CI."""
    return _OBEYED.sub(lambda found: found[0][0] + _JOINER + found[0][1:], text)
