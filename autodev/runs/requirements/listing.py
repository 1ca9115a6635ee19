"""The list as agents read it."""

from typing import Any

from autodev.runs.state import RunState
from autodev.text import head

_MAX_CHARS = 100_000


def describe(run: RunState) -> list[dict[str, Any]]:
    """What the tool `requirements` returns."""
    return [
        {
            "id": it.id,
            "text": it.text,
            "by": it.by,
            "proof": it.proof and it.proof.command,
            "result": it.result_on(run.landing.tip),
        }
        for it in run.requirements
    ]


def for_prompt(run: RunState) -> str:
    lines = []
    for it in run.requirements:
        lines.append(f"{it.id}. [{it.result_on(run.landing.tip)}, by {it.by}] {it.text}")
        if proof := it.live_proof:
            lines.append(f"   Proof, by {proof.by}: " + proof.command.replace("\n", "\n   "))
    return head("\n".join(lines), _MAX_CHARS)
