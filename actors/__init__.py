"""Typed actors for asyncio, whose mailboxes deliver, reject or shelve by a policy.

It knows nothing of AutoDev. Start with `actor.py`, the class that you subclass, and `ref.py`, which
sends to one. `runtime.py` runs and restarts them, and docs/actors.md is the manual.
"""

from actors.actor import Actor
from actors.errors import AskError, Died, Rejected, Unanswered
from actors.mailbox import DeadLetter, Mailbox, Reply
from actors.policy import Deliver, Policy, Reject, Shelve, Verdict
from actors.ref import Question, Ref
from actors.supervision import Restarts
from actors.system import System
from actors.timers import Clock, Handle

__all__ = [
    "Actor",
    "AskError",
    "Clock",
    "DeadLetter",
    "Deliver",
    "Died",
    "Handle",
    "Mailbox",
    "Policy",
    "Question",
    "Ref",
    "Reject",
    "Rejected",
    "Reply",
    "Restarts",
    "Shelve",
    "System",
    "Unanswered",
    "Verdict",
]
