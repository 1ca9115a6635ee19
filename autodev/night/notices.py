"""A night's findings, and the life of the notices that carry them. There is no I/O here.

    reading ──▶ waiting ──take──▶ held ──ended well──▶ told
                 │   ▲              │ ├──ended, or crashed after dawn──▶ dropped
    dawn, close ─┤   └──limit, ─────┘ └──second crash──▶ parked
                 ▼      first crash
              dropped

A finding is owed until a notice that carries it is told, so nothing has to be handed back.
"""

from collections.abc import Mapping
from datetime import datetime
from typing import Literal

from attrs import Factory, evolve, frozen

from autodev.codec import stored
from autodev.night.findings import Finding, OutputCounts

CRASHES_TO_PARK = 2
PARKED_TO_STOP = 2

ReadingResult = Literal["calm", "notice", "skipped"]
TurnEnding = Literal["well", "crashed", "ended", "put back"]
NoticeOutcome = Literal["told", "parked", "dropped"]


@stored("Reading")
@frozen(kw_only=True)
class WatchReading:
    night: datetime
    findings: tuple[Finding, ...]
    output: Mapping[str, OutputCounts] = Factory(dict)
    """Each project's, since the night began."""
    late_min: float = 0


@frozen(kw_only=True)
class Notice:
    keys: tuple[str, ...]
    output: Mapping[str, OutputCounts]
    held: bool = False
    taken: bool = False
    """By some turn, now or earlier."""
    crashes: int = 0


@frozen(kw_only=True)
class FindingsByStatus:
    """Each finding stands in one of these, unless it was told and has gone."""

    open: tuple[Finding, ...] = ()
    parked: tuple[Finding, ...] = ()
    in_flight: tuple[Finding, ...] = ()
    untold: tuple[Finding, ...] = ()


@frozen(kw_only=True)
class NoticeTracker:
    night: datetime | None = None
    """When it began; None once it is over."""
    readings: int = 0
    calm: int = 0
    wakings: int = 0
    asleep_min: float = 0
    findings: Mapping[str, Finding] = Factory(dict)
    told: tuple[str, ...] = ()
    parked: tuple[str, ...] = ()
    parked_in_a_row: int = 0
    notice: Notice | None = None
    told_output: Mapping[str, OutputCounts] = Factory(dict)

    @property
    def notice_waits(self) -> bool:
        return self.notice is not None and not self.notice.held

    @property
    def given_up(self) -> bool:
        return self.parked_in_a_row >= PARKED_TO_STOP

    def read(self, reading: WatchReading) -> tuple["NoticeTracker", ReadingResult]:
        findings = {key: evolve(earlier, gone=True) for key, earlier in self.findings.items()}
        findings |= {finding.key: finding for finding in reading.findings}
        read = evolve(
            self,
            readings=self.readings + 1,
            findings=findings,
            asleep_min=self.asleep_min + reading.late_min,
        )
        owed = tuple(key for key in findings if key not in self.told)
        if not owed:
            return evolve(read, calm=self.calm + 1), "calm"
        if self.notice or self.given_up:
            return read, "skipped"
        return evolve(read, notice=Notice(keys=owed, output=reading.output)), "notice"

    def taken(self) -> "NoticeTracker":
        assert self.notice and not self.notice.held
        wakings = self.wakings + (not self.notice.taken)
        return evolve(self, notice=evolve(self.notice, held=True, taken=True), wakings=wakings)

    def turn_over(self, how: TurnEnding) -> tuple["NoticeTracker", NoticeOutcome | None]:
        """No fate means that the notice waits again, or that the turn had an earlier night's."""
        if not self.notice or not self.notice.held:
            return self, None
        notice, without = self.notice, evolve(self, notice=None)
        if how == "well":
            told = (*self.told, *notice.keys)
            return evolve(without, told=told, told_output=notice.output, parked_in_a_row=0), "told"
        crashes = notice.crashes + (how == "crashed")
        if crashes >= CRASHES_TO_PARK:
            parked = tuple(dict.fromkeys([*self.parked, *notice.keys]))
            in_a_row = self.parked_in_a_row + 1
            return evolve(without, parked=parked, parked_in_a_row=in_a_row), "parked"
        if how == "ended" or not self.night:
            return without, "dropped"
        return evolve(self, notice=evolve(notice, held=False, crashes=crashes)), None

    def purged(self) -> "NoticeTracker":
        return evolve(self, notice=None) if self.notice_waits else self

    def night_ended(self) -> "NoticeTracker":
        return evolve(self.purged(), night=None)

    def reopened(self) -> "NoticeTracker":
        return evolve(self, parked_in_a_row=0) if self.night else self

    def places(self) -> FindingsByStatus:
        held = self.notice.keys if self.notice and self.notice.held else ()
        others = [it for it in self.findings.values() if it.key not in held]
        owed = [it for it in others if it.key not in self.told]
        return FindingsByStatus(
            open=tuple(it for it in others if it.key in self.told and not it.gone),
            parked=tuple(it for it in owed if it.key in self.parked),
            in_flight=tuple(it for it in self.findings.values() if it.key in held),
            untold=tuple(it for it in owed if it.key not in self.parked),
        )
