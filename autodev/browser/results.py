"""What an agent gets of a page: no secret of the run's, and not too much."""

from typing import Any
from urllib.parse import unquote_plus

from autodev.browser.calls import BrowserCall, Seen
from autodev.errors import AutoDevError
from autodev.redaction import Redactor
from autodev.text import head, one_line, plain, tail

MAX_TEXT_CHARS = 20_000
_MAX_LINE_CHARS = 2_000


def result_of(call: BrowserCall, seen: Seen, blanks: Redactor) -> dict[str, Any]:
    def clean(text: str) -> str:
        return "\n".join(_blanked(line, blanks) for line in blanks.text(plain(text)).split("\n"))

    if seen.error is not None:
        raise AutoDevError(head(clean(seen.error), _MAX_LINE_CHARS))
    result: dict[str, Any] = {"url": one_line(clean(seen.url), _MAX_LINE_CHARS)}
    text = clean(seen.text)
    if call.action == "console":
        lines = (head(line, _MAX_LINE_CHARS) for line in text.split("\n"))
        return result | {"console": tail("\n".join(lines), MAX_TEXT_CHARS)}
    result["title"] = one_line(clean(seen.title))
    if seen.path:
        return result | {"path": seen.path}
    start = max(call.offset, 0)
    end = start + MAX_TEXT_CHARS
    result |= {"status": seen.status} if seen.status else {}
    return result | {"snapshot": text[start:end]} | ({"nextOffset": end} if text[end:] else {})


def _blanked(line: str, blanks: Redactor) -> str:
    """A form puts a secret into an address in a spelling of its own."""
    if "%" not in line and "+" not in line:
        return line
    blanked = blanks.text(decoded := unquote_plus(line))
    return line if blanked == decoded else plain(blanked)
