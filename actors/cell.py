"""The machinery behind an actor: a `Cell` lasts from spawn to stop, a `Life` until a crash.

Each cell and job is a plain task, not a member of its parent's task group. A group would cancel
all its members at once and in no particular order, and wrap an embedding app's own exceptions;
here children stop one by one, youngest first, and every task is still awaited by its owner.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, Generic, TypeVar

import anyio
from attrs import frozen

from actors.actor import Actor
from actors.errors import Died, Rejected
from actors.mailbox import DeadLetter, Envelope, Mailbox, Reply
from actors.policy import Deliver, Reject, Shelve
from actors.ref import Ref
from actors.supervision import Restarts
from actors.timers import Alarms, Clock, Deadlines, Handle

M = TypeVar("M")
N = TypeVar("N")

CLEAN_UP_DEADLINE_S = 30
MESSAGES_PER_SLICE = 64

log = logging.getLogger("actors")


@frozen
class World:
    """What all the actors of one system share."""

    clock: Clock
    alarms: Alarms
    deadlines: Deadlines
    on_dead_letter: Callable[[DeadLetter], None]


class Children:
    def __init__(self, world: World, on_failure: Callable[[Ref[Any], Exception], None]) -> None:
        self.world = world
        self.on_failure = on_failure
        self.cells: dict[Cell[Any], None] = {}  # an ordered set

    def spawn(
        self, factory: Callable[[], Actor[N]], name: str, restarts: Restarts, capacity: int
    ) -> Ref[N]:
        cell = Cell(self, factory, Mailbox(name, capacity, self.world.on_dead_letter), restarts)
        self.cells[cell] = None
        return cell.ref

    async def stop(self) -> None:
        while self.cells:
            await next(reversed(self.cells)).stop()


class Cell(Generic[M]):
    def __init__(
        self,
        siblings: Children,
        factory: Callable[[], Actor[M]],
        mailbox: Mailbox[M],
        restarts: Restarts,
    ) -> None:
        self.world = siblings.world
        self.mailbox = mailbox
        self.ref: Ref[M] = Ref(self)
        self.gone = asyncio.Event()
        self._life: Life[M] | None = None
        self._stopping = False
        self._task = asyncio.create_task(
            self._supervise(siblings, factory, restarts), name=mailbox.name
        )

    async def stop(self) -> None:
        self._stopping = True
        if self._life:
            self._life.scope.cancel()
        await self.gone.wait()

    async def _supervise(
        self, siblings: Children, factory: Callable[[], Actor[M]], restarts: Restarts
    ) -> None:
        crashes: tuple[float, ...] | None = ()
        error = None
        try:
            while not self._stopping and crashes is not None:
                self._life = Life(self)
                if error := await self._life.live(factory):
                    log.error("%s crashed", self.mailbox.name, exc_info=error)
                    crashes = restarts.after_crash(crashes, anyio.current_time())
        finally:
            self.mailbox._close()
            del siblings.cells[self]
            self.gone.set()
        if error and not self._stopping:
            siblings.on_failure(self.ref, error)


class Life(Generic[M]):
    """One instance of an actor, and all that it owns."""

    def __init__(self, cell: Cell[M]) -> None:
        self.cell = cell
        self.scope = anyio.CancelScope()
        self.children = Children(cell.world, self._child_failed)
        self._actor: Actor[M] | None = None
        self._error: Exception | None = None
        self._in_hand: Envelope[M] | None = None
        self._handles: dict[Handle, None] = {}
        self._jobs: dict[asyncio.Task[None], None] = {}
        self._owed: dict[Reply, None] = {}

    async def live(self, factory: Callable[[], Actor[M]]) -> Exception | None:
        try:
            with self.scope:
                self.cell.mailbox.set_policy(None)
                self._actor = actor = factory()
                actor._life = self
                await actor.started()
                await self._serve(actor)
        except Exception as error:
            self._error = self._error or error
        finally:
            await self._clean_up()
        return self._error

    async def _serve(self, actor: Actor[M]) -> None:
        mailbox = self.cell.mailbox
        queue, handled = mailbox._queue, 0
        while not self.scope.cancel_called:
            if not queue:
                handled = 0
                await mailbox._next_arrival()
                continue
            envelope = queue.popleft()
            if envelope.origin and envelope.origin.cancelled:
                continue
            self._in_hand = envelope
            verdict = mailbox._judge(envelope)
            if envelope.origin and not isinstance(verdict, Shelve):
                envelope.origin._release()
            if isinstance(verdict, Deliver):
                await self._deliver(actor, envelope)
            elif isinstance(verdict, Reject):
                await actor.turned_away(envelope.message, verdict)
                mailbox._bounce(envelope, Rejected(verdict.why))
            elif not envelope.was_shelved:
                self._in_hand = None  # it is safe on the shelf, whatever happens now
                await actor.turned_away(envelope.message, verdict)
            self._in_hand = None
            handled += 1
            if handled % MESSAGES_PER_SLICE == 0:
                await asyncio.sleep(0)

    async def _deliver(self, actor: Actor[M], envelope: Envelope[M]) -> None:
        try:
            answer = await actor.receive(envelope.message)
        except actor.refusals as refusal:
            if not envelope.reply:
                raise
            envelope.reply.fail(refusal)
        else:
            if envelope.reply:
                envelope.reply.send(answer)

    def take_reply(self) -> Reply:
        assert self._in_hand, "there is no message in hand"
        reply, self._in_hand.reply = self._in_hand.reply or Reply(), None
        self._owed[reply] = None
        reply.add_done_callback(lambda _: self._owed.pop(reply))
        return reply

    def set_timer(
        self, message: M, schedule: Callable[[Callable[[], None]], Callable[[], object]]
    ) -> Handle:
        """`schedule` arranges a call to its argument, and returns what undoes that."""
        handle = Handle(self._handles)
        handle._undo = schedule(partial(self.cell.mailbox._put, Envelope(message, None, handle)))
        return handle

    def start_job(self, work: Callable[[], Awaitable[M | None]]) -> Handle:
        handle, scope = Handle(self._handles), anyio.CancelScope()
        handle._undo = scope.cancel
        task = asyncio.create_task(self._work(work, handle, scope))
        self._jobs[task] = None
        task.add_done_callback(self._jobs.pop)
        return handle

    async def _work(
        self, work: Callable[[], Awaitable[M | None]], handle: Handle, scope: anyio.CancelScope
    ) -> None:
        try:
            with scope:
                if not handle.cancelled and (result := await work()) is not None:
                    self.cell.mailbox._put(Envelope(result, None, handle))
                    return
        except Exception as error:
            self._crash(error)
        handle._release()

    def _child_failed(self, child: Ref[Any], error: Exception) -> None:
        assert self._actor
        try:
            self._actor.child_failed(child, error)
        except Exception as escalated:
            self._crash(escalated)

    def _crash(self, error: Exception) -> None:
        self._error = self._error or error
        self.scope.cancel()

    async def _clean_up(self) -> None:
        fate = f"crashed: {self._error!r}" if self._error else "has stopped"
        death = Died(f"{self.cell.mailbox.name} {fate}")
        if self._in_hand:
            self.cell.mailbox._bounce(self._in_hand, death)
        for reply in self._owed:
            reply.fail(death)
        self._cancel_handles()
        await self.children.stop()
        if self._jobs:
            await asyncio.wait(self._jobs, timeout=CLEAN_UP_DEADLINE_S)
        try:
            with anyio.move_on_after(CLEAN_UP_DEADLINE_S):
                if self._actor:
                    await self._actor.stopped()
        except Exception:
            log.exception("%s failed to clean up", self.cell.mailbox.name)
        self._cancel_handles()

    def _cancel_handles(self) -> None:
        for handle in list(self._handles):
            handle.cancel()
