"""The three ways in which an ask gets no answer."""


class AskError(Exception):
    """An ask got no answer."""


class Rejected(AskError):
    """The mailbox turned the question away, so it was not handled."""

    def __init__(self, why: object) -> None:
        super().__init__(why)
        self.why = why


class Died(AskError):
    """The actor crashed or stopped before it answered."""


class Unanswered(AskError):
    """The deadline passed. The question may still be handled."""
