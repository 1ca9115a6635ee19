"""When a crashed actor is restarted."""

from attrs import frozen


@frozen(kw_only=True)
class Restarts:
    """Restart at most `limit` times in any `within_min` minutes; then tell the parent."""

    limit: int = 5
    within_min: float = 10

    def after_crash(self, earlier_s: tuple[float, ...], now_s: float) -> tuple[float, ...] | None:
        """The crashes that still count, this one included, or None if they are too many."""
        recent = (*(at for at in earlier_s if now_s - at < self.within_min * 60), now_s)
        return recent if len(recent) <= self.limit else None
