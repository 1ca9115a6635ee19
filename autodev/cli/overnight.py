"""What `start --overnight` checks beyond `doctor`, and its verdict."""

from collections.abc import Iterator, Sequence

import psutil

from autodev import fmt
from autodev.cli.client import Json, send, tower_overrides
from autodev.cli.preflight import PreflightResult, describe_chain
from autodev.cli.terminal import show
from autodev.errors import AutoDevError
from autodev.text import one_line


def examine(plan: Json) -> Iterator[PreflightResult]:
    """Raises if tower.json is invalid, because auto mode could not be switched on with it."""
    towers = send("toweropen", given=tower_overrides())["terms"]
    yield from (PreflightResult("Tower", "warning", warning) for warning in towers["warnings"])
    if towers["chain"]:
        cap = fmt.dollars(towers["maxSpendUsd"])
        yield PreflightResult(
            "Tower", "ok", f"{describe_chain(towers['chain'], towers['metered'])}; {cap} a night"
        )
    if not plan["terms"]["settings"]["maxSpendUsd"]:
        yield PreflightResult(
            "Spend", "warning", "there is no cap; `autodev config set maxSpendUsd 25`"
        )
    try:
        send("notifytest", project=plan["project"])
        yield PreflightResult("Phone", "ok", "a test notification was sent")
    except AutoDevError as error:
        yield PreflightResult("Phone", "warning", str(error))
    battery = psutil.sensors_battery()
    if battery and battery.power_plugged is False:
        yield PreflightResult(
            "Power", "warning", f"on battery, at {battery.percent:.0f}%; plug it in"
        )


def is_safe(findings: Sequence[PreflightResult], status: Json) -> bool:
    return status["state"] != "paused" and not _blockers(findings)


def show_verdict(findings: Sequence[PreflightResult], status: Json) -> None:
    show(f"Run {status['run']} is {status['state']}, and auto mode is on.")
    if is_safe(findings, status):
        topics = dict.fromkeys(it.about for it in findings if it.result == "warning")
        mind = f", but mind the warnings above ({', '.join(topics)})" if topics else ""
        show(f"It is safe to leave{mind}.", color="green", bold=True)
    else:
        show("It is not safe to leave yet.", color="red", bold=True)
        for blocker in _blockers(findings):
            show(f"  {blocker.about}: {one_line(blocker.text)}")
        if status["state"] == "paused":
            show(f"  The run has paused. {one_line(status['detail'], 600)}")
    show("In the morning, `autodev auto off` prints the list.")


def _blockers(findings: Sequence[PreflightResult]) -> list[PreflightResult]:
    return [it for it in findings if it.result == "problem" or it.about == "Power"]
