"""When a usage limit ends, from the many ways in which programs say it."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from attrs import frozen

_JUST_PASSED = timedelta(hours=1)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_UNIT_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}

_CUE = r"\b(?:resets?|try\sagain|retry)\s+"
_SPAN = r"(\d+(?:\.\d+)?)\s*(d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)"
_SPAN_PART = re.compile(rf"{_SPAN}(?![a-z])", re.I)
_DURATION = re.compile(rf"{_CUE}(?:in|after)\s+((?:{_SPAN_PART.pattern}(?:[\s,]|and)*)+)", re.I)
_EPOCH = re.compile(r'(?:\||"resets_?at":\s*)(\d{10})\b', re.I)
_ISO = re.compile(rf"{_CUE}(?:at\s+)?(\d{{4}}-\d\d-\d\d[T ][\d:.]*\d(?:Z|[+-]\d\d:?\d\d)?)", re.I)
_WALL_CLOCK = re.compile(
    rf"""{_CUE} (?:(?:at|on)\s+)?
    (?:(?P<weekday>{"|".join(_WEEKDAYS)})[a-z]*,?\s+)?
    (?:(?P<month>{"|".join(_MONTHS)})[a-z]*\s+(?P<day>\d\d?)(?:st|nd|rd|th)?,?\s+
       (?:(?P<year>\d{{4}}),?\s+)?)?
    (?:at\s+)?
    (?P<hour>\d\d?)(?=:\d\d|\s*[ap]m\b) (?::(?P<minute>\d\d))? (?:\s*(?P<half>[ap])m\b)?
    (?:\s*\(?(?P<zone>(?<=\()[\w/+-]+(?=\))|UTC\b|GMT\b))?""",
    re.I | re.X,
)


def zone_named(name: str) -> tzinfo | None:
    try:
        return ZoneInfo(name.removeprefix(":"))
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return None


@frozen
class ResetParser:
    """Reads reset times relative to `now`. With no zone, the system's applies."""

    now: datetime
    zone: tzinfo | None = None

    def from_epoch(self, epoch: float | None) -> datetime | None:
        with suppress(ValueError, OverflowError, OSError):
            if epoch:
                return self._first_current([datetime.fromtimestamp(epoch, UTC)])
        return None

    def from_text(self, text: str) -> datetime | None:
        """The reset that a message names, unless it passed over an hour ago."""
        with suppress(ValueError, OverflowError, OSError):  # 25 o'clock, the year 0
            if found := _EPOCH.search(text):
                return self.from_epoch(int(found[1]))
            if found := _ISO.search(text):
                stamp = datetime.fromisoformat(found[1])
                return self._first_current([self._instant(stamp, stamp.tzinfo or self.zone)])
            if found := _DURATION.search(text):
                parts = _SPAN_PART.findall(found[1])
                seconds = sum(float(n) * _UNIT_SECONDS[unit[0].lower()] for n, unit in parts)
                return self.now + timedelta(seconds=seconds)
            if found := _WALL_CLOCK.search(text):
                zone = zone_named(found["zone"] or "") or self.zone
                days = _days_meant(found, self.now.astimezone(zone).date())
                walls = (datetime.combine(day, _time_of_day(found)) for day in days)
                return self._first_current(self._instant(wall, zone) for wall in walls)
        return None

    def _first_current(self, instants: Iterable[datetime]) -> datetime | None:
        return next((at for at in instants if at >= self.now - _JUST_PASSED), None)

    def _instant(self, wall: datetime, zone: tzinfo | None) -> datetime:
        """When the clocks go back, an hour comes twice: take the one that is still ahead."""
        first, second = (wall.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1))
        return first if first >= self.now else max(first, second)


def _time_of_day(found: re.Match[str]) -> time:
    hour = int(found["hour"])
    if half := found["half"]:
        hour = hour % 12 + (12 if half.lower() == "p" else 0)
    return time(hour, int(found["minute"] or 0))


def _days_meant(found: re.Match[str], today: date) -> list[date]:
    """The dates that fit the words, earliest first."""
    if found["year"]:
        return [date(int(found["year"]), *_month_and_day(found))]
    if found["month"]:
        half_a_year = _from_yesterday(today, 183)
        return [day for day in half_a_year if (day.month, day.day) == _month_and_day(found)]
    week = _from_yesterday(today, 7)
    if found["weekday"]:
        return [day for day in week if _WEEKDAYS[day.weekday()] == found["weekday"].lower()]
    return week


def _month_and_day(found: re.Match[str]) -> tuple[int, int]:
    return _MONTHS.index(found["month"].lower()) + 1, int(found["day"])


def _from_yesterday(today: date, ahead: int) -> list[date]:
    return [today + timedelta(days=offset) for offset in range(-1, ahead + 1)]
