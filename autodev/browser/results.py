"""Turns the driver's response into a tool's result, with secrets redacted and long text cut."""

from typing import Any
from urllib.parse import unquote_plus

from autodev.browser.calls import BrowserCall
from autodev.browser.messages import Response
from autodev.errors import AutoDevError
from autodev.redaction import Redactor
from autodev.text import head, one_line, plain, tail

MAX_TEXT_CHARS = 20_000
_MAX_LINE_CHARS = 2_000


def result_of(call: BrowserCall, response: Response, redactor: Redactor) -> dict[str, Any]:
    def clean(text: str) -> str:
        lines = redactor.text(plain(text)).split("\n")
        return "\n".join(_redact_line(line, redactor) for line in lines)

    if response.error is not None:
        raise AutoDevError(head(clean(response.error), _MAX_LINE_CHARS))
    result: dict[str, Any] = {"url": one_line(clean(response.url), _MAX_LINE_CHARS)}
    text = clean(response.text)
    if call.action == "console":
        lines = (head(line, _MAX_LINE_CHARS) for line in text.split("\n"))
        return result | {"console": tail("\n".join(lines), MAX_TEXT_CHARS)}
    result["title"] = one_line(clean(response.title))
    if response.path:
        return result | {"path": response.path}
    start = max(call.offset, 0)
    end = start + MAX_TEXT_CHARS
    result |= {"status": response.status} if response.status else {}
    return result | {"snapshot": text[start:end]} | ({"nextOffset": end} if text[end:] else {})


def _redact_line(line: str, redactor: Redactor) -> str:
    """Also redact a secret that a form has URL-encoded."""
    if "%" not in line and "+" not in line:
        return line
    redacted = redactor.text(decoded := unquote_plus(line))
    return line if redacted == decoded else plain(redacted)
