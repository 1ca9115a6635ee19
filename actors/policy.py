"""A policy is a pure function that says what a mailbox does with a message."""

from collections.abc import Callable
from typing import TypeVar

from attrs import frozen

M = TypeVar("M")


@frozen
class Deliver:
    """Hand the message to the actor."""


@frozen
class Reject:
    """Turn it away. An asker gets `Rejected`, with `why`."""

    why: object


@frozen
class Shelve:
    """Keep it, and offer it again when the policy changes."""


Verdict = Deliver | Reject | Shelve
Policy = Callable[[M], Verdict]
