"""The requirements that a run starts with."""

import re
from collections.abc import Iterator, Sequence

from markdown_it import MarkdownIt

from autodev.config.team import USER
from autodev.errors import BadInput
from autodev.runs.requirements.state import MAX_REQUIREMENTS, MAX_TEXT_CHARS, Proof, Requirement
from autodev.text import one_line

# A goal is often indented as a whole, which must not turn its lists into code.
_MARKDOWN = MarkdownIt().disable(["code", "inline"])


def first_requirements(goal: str, proofs: Sequence[str]) -> tuple[tuple[Requirement, ...], str]:
    """The goal's and then the proofs', with a warning if the goal has too many."""
    proofs = list(dict.fromkeys(proofs))
    room = MAX_REQUIREMENTS - len(proofs)
    if room < 0:
        raise BadInput(f"A run has at most {MAX_REQUIREMENTS} requirements; give fewer proofs.")
    items = list(_unticked(goal))
    wanted = [*((it, None) for it in items[:room]), *((it, Proof(it, USER)) for it in proofs)]
    listed = tuple(
        Requirement(id=id, text=one_line(text, MAX_TEXT_CHARS), by=USER, proof=proof)
        for id, (text, proof) in enumerate(wanted, 1)
    )
    warning = (
        f"The goal has {len(items)} unticked items, and a run has at most {MAX_REQUIREMENTS} "
        f"requirements. Only the first {room} are listed; the rest are still part of the goal."
    )
    return listed, warning * (len(items) > room)


def _unticked(goal: str) -> Iterator[str]:
    tokens = _MARKDOWN.parse(goal.removeprefix("\ufeff"))
    for opening, first in zip(tokens, tokens[2:], strict=False):
        is_item = opening.type == "list_item_open" and first.type == "inline"
        if is_item and (task := re.fullmatch(r"\[\s\]\s+(\S.*)", first.content, re.DOTALL)):
            yield task[1]
