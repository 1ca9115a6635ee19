"""From a claim that the goal is met to a gap or the finish."""

from collections.abc import Sequence

from attrs import evolve

from autodev import events
from autodev.config.team import AUDITOR
from autodev.runs.board.state import MAX_POST_CHARS
from autodev.runs.lifecycle.schedule import halt, user_is_unheard
from autodev.runs.repository import CheckResult
from autodev.runs.state import Halt, RunStep, post, update_counts
from autodev.runs.tool_calls import VerdictCall
from autodev.text import head, some


def tip_checked(step: RunStep, check: CheckResult | None) -> None:
    """What plain code can tell is wrong costs no audit turn."""
    run = step.state
    if not run.claim or run.claim.stage != "checking":
        return
    gaps = [
        f"{name} has work that was returned and has not landed."
        for name in run.terms.names
        if run.members[name].has_returned_work
    ]
    gaps += [withholding(n, files) for n in run.terms.names if (files := run.members[n].withheld)]
    if check and not check.passed:
        gaps.append(f"The branch does not pass its check. {failure(check)}")
    if gaps:
        _report_gaps(step, gaps)
    else:
        step.update(claim=evolve(run.claim, stage="auditing", check=check))


def conclude(step: RunStep, verdict: VerdictCall) -> None:
    update_counts(step, errors=0)
    if not verdict.met:
        _report_gaps(step, verdict.gaps or ["The goal is not met; the auditor gave no detail."])
        return
    step.emit(events.AuditPassed(step.state.tip))
    step.update(claim=None)
    update_counts(step, gaps=0, fruitless=0)
    if not step.state.stopped and not user_is_unheard(step.state):
        halt(step, Halt("completed", interrupts=True))


def withholding(name: str, files: Sequence[str]) -> str:
    return f"{name}'s changes to {some(files)} cannot be committed while they hold a secret."


def failure(check: CheckResult) -> str:
    return f"`{check.command}` failed, and its output ends:\n\n{check.output}"


def _report_gaps(step: RunStep, gaps: Sequence[str]) -> None:
    run = step.state
    assert run.claim
    step.update(claim=None)
    update_counts(step, gaps=run.counts.gaps + 1)
    step.emit(events.AuditGap(gaps))
    text = "\n".join(["The goal is not met yet.", *(f"- {gap}" for gap in gaps)])
    to = run.claim.by if run.claim.by in run.terms.names else run.terms.lead
    post(step, AUDITOR, "gap", head(text, MAX_POST_CHARS), to)
