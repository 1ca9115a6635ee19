"""A report as Markdown, such as a pull request's body. No text in it can take effect there."""

import re

from autodev.report import layout
from autodev.report.model import Report
from autodev.text import one_line

_MOST_LISTED = 50
_LONGEST_LINE = 4_000
_CUT = "\n\n*The report is cut here, at the limit for its size. `autodev report` shows it all.*\n"

# A forge finds mentions, references and addresses after it has undone backslashes, so a
# zero-width space has to split them.
_SPLIT = "\u200b"
_REFERENCE = re.compile(r"[@#!](?=\w)|\bgh(?=-\d)|\bwww(?=\.)|:(?=//)", re.IGNORECASE)
_CLOSING = re.compile(
    r"\b(?:clos|fix|resolv|implement)\w*(?=:?\s+(?:issues?\s+)?(?:\S*#\d|gh-\d|https?:))",
    re.IGNORECASE,
)


def render(report: Report, note: str = "", limit: int | None = None) -> str:
    """`note` is Markdown of AutoDev's own. The text is cut to `limit` characters."""
    outcome, *rest = layout.first_lines(report)
    blocks = [f"**{outcome}**", " ".join(rest), *[f"> {note}"] * bool(note)]
    for section in layout.sections(report, _MOST_LISTED):
        blocks += [f"### {section.title}", "\n".join(map(_item, section.items))]
    text = "\n\n".join(blocks) + "\n"
    if limit is None or len(text) <= limit:
        return text
    return text[: limit - len(_CUT)].rpartition("\n")[0] + _CUT  # no markup spans two lines


def inert(text: str) -> str:
    """One line that reads as the text does, and holds no markup, mention or reference."""
    split = _REFERENCE.sub(rf"\g<0>{_SPLIT}", one_line(text, _LONGEST_LINE))
    escaped = re.sub(r"[\\`*_\[\]<>&~|$]", r"\\\g<0>", split)
    return re.sub(r"^(\d*)([-+#=/.):])", r"\1\\\2", escaped)  # a list, heading or quick action


def _item(item: layout.Item) -> str:
    first, *rest = (" ".join(map(_part, line)) for line in item.lines)
    return "\n".join([f"- **{item.label}:** {first}", *(f"  - {line}" for line in rest)])


def _part(text: str) -> str:
    if not isinstance(text, layout.Code):
        return inert(text)
    code = _CLOSING.sub(
        lambda word: f"{word[0][0]}{_SPLIT}{word[0][1:]}", one_line(text, _LONGEST_LINE)
    )
    ticks = "`" * (1 + max(map(len, re.findall("`+", code)), default=0))
    return f"{ticks} {code} {ticks}" if "`" in code else f"`{code}`"
