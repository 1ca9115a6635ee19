"""An actor that does as a test says, and the little else that the tests share."""

import asyncio
import inspect

import anyio

from actors import Actor, Deliver


class Boom(Exception):
    pass


class Refused(Exception):
    pass


class Probe(Actor):
    """Calls a message that is a function, with itself. Records and echoes any other."""

    refusals = (Refused,)

    def __init__(self, seen=None):
        self.seen = [] if seen is None else seen
        self.heard = []

    async def receive(self, message):
        if not callable(message):
            self.seen.append(message)
            return message
        result = message(self)
        return await result if inspect.iscoroutine(result) else result

    async def turned_away(self, message, verdict):
        self.heard.append((message, verdict))


def spawn_probe(parent, **options):
    """The ref, and what it receives across its restarts."""
    seen = []
    return parent.spawn(lambda: Probe(seen), "probe", **options), seen


def set_policy(verdicts):
    """A message that sets a policy: these verdicts, and Deliver for the rest."""
    return lambda actor: actor.mailbox.set_policy(lambda message: verdicts.get(message, Deliver()))


def shelved(actor):
    return actor.mailbox.shelved


def crash(_actor=None):
    raise Boom


def refuse(_actor):
    raise Refused


async def hang(_actor=None):
    await anyio.sleep_forever()


async def settle():
    """Virtual time moves only when nothing is left to do."""
    await asyncio.sleep(0.001)


def elapsed_s():
    """Time awake, to a precision that hides `settle`."""
    return round(anyio.current_time(), 1)
