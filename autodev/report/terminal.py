"""A report for a terminal. Labels stand in a column of their own, where no other text can go."""

import click
from rich.console import Console
from rich.text import Text

from autodev.report import layout
from autodev.report.model import Report
from autodev.text import one_line

COLORS = {"good": "green", "doubt": "yellow", "bad": "red", None: None}
_MOST_LISTED = 10
_LONGEST_TEXT = 1_000
_MARGIN = 16


def render(report: Report, width: int) -> str:
    parts = [render_section(section, width) for section in layout.sections(report, _MOST_LISTED)]
    return "\n\n".join([render_first_lines(report), *parts])


def render_first_lines(report: Report) -> str:
    outcome, *rest = layout.first_lines(report)
    return "\n".join([click.style(outcome, fg=COLORS[layout.tone(report)], bold=True), *rest])


def render_section(section: layout.Section, width: int) -> str:
    rows, console = [click.style(section.title, bold=True)], Console()
    for item in section.items:
        label = click.style(f"  {item.label}".ljust(_MARGIN), fg=COLORS[item.tone])
        for line in item.lines:
            text = Text(" ".join(map(_part, line)))
            for piece in text.wrap(console, max(width - _MARGIN, 20)):
                rows.append(label + piece.plain.rstrip())
                label = " " * _MARGIN
    return "\n".join(rows)


def _part(text: str) -> str:
    return text if isinstance(text, layout.Code) else one_line(text, _LONGEST_TEXT)
