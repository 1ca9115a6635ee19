"""The machinery behind an actor: a `Cell` lasts from spawn to stop, a `Life` until a crash.

Each cell and job is a plain task, not a member of its parent's task group. A group would cancel
all its members at once and in no particular order, and wrap an embedding app's own exceptions;
here children stop one by one, youngest first, and every task is still awaited by its owner.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from enum import Enum, auto
from functools import partial
from typing import Any, Final, Generic, TypeVar, assert_never

import anyio
from attrs import frozen

from actors.actor import Actor
from actors.errors import Died, Rejected
from actors.mailbox import FULL, DeadLetter, Envelope, Mailbox, Reply, enveloped
from actors.policy import Deliver, Reject, Shelve, Verdict
from actors.ref import Ref
from actors.supervision import Restarts
from actors.timers import Alarms, Clock, Deadlines, Handle

M = TypeVar("M")
N = TypeVar("N")

CLEAN_UP_DEADLINE_S = 30
MESSAGES_PER_SLICE = 64

log = logging.getLogger("actors")


class _Hand(Enum):
    EMPTY = auto()  # not None, which can be a message


_EMPTY: Final = _Hand.EMPTY


@frozen
class World:
    """What all the actors of one system share."""

    clock: Clock
    alarms: Alarms
    deadlines: Deadlines
    on_dead_letter: Callable[[DeadLetter], None]


class Children:
    def __init__(
        self,
        world: World,
        on_failure: Callable[[Ref[Any], Exception], None],
        parent: "Cell[Any] | None" = None,
    ) -> None:
        self.world = world
        self.parent = parent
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
        self.stopping = False
        self._siblings = siblings
        self._life: Life[M] | None = None
        self._task = asyncio.create_task(self._supervise(factory, restarts), name=mailbox.name)
        # Not a `finally`: a task that is cancelled before its first step never enters one.
        self._task.add_done_callback(self._finish)

    async def stop(self) -> None:
        self.stopping = True
        if self._life:
            self._life.end()
        await self.gone.wait()

    async def _supervise(
        self, factory: Callable[[], Actor[M]], restarts: Restarts
    ) -> Exception | None:
        """Returns the crash that was one too many."""
        crashes: tuple[float, ...] = ()
        while not self.stopping:
            self._life = Life(self)
            error = await self._life.live(factory)
            # Asking an ancestor that is already stopping is no crash: this one is next.
            if error is None or (isinstance(error, Died) and self._doomed()):
                break
            log.error("%s crashed", self.mailbox.name, exc_info=error)
            recent = restarts.after_crash(crashes, anyio.current_time())
            if recent is None:
                return error
            crashes = recent
            await asyncio.sleep(0)  # a life can pass without once yielding to the loop
        return None

    def _doomed(self) -> bool:
        parent = self._siblings.parent
        return self.stopping or (parent is not None and parent._doomed())

    def _finish(self, task: asyncio.Task[Exception | None]) -> None:
        self.mailbox._close()
        del self._siblings.cells[self]
        self.gone.set()
        if not task.cancelled() and (error := task.result()) and not self.stopping:
            self._siblings.on_failure(self.ref, error)


class Life(Generic[M]):
    """One instance of an actor, and all that it owns."""

    def __init__(self, cell: Cell[M]) -> None:
        self.cell = cell
        self.children = Children(cell.world, self._child_failed, cell)
        self._scope = anyio.CancelScope()
        self._ending = False
        self._actor: Actor[M] | None = None
        self._error: Exception | None = None
        self._in_hand: M | Envelope[M] | _Hand = _EMPTY
        self._handles: dict[Handle, None] = {}
        self._jobs: dict[asyncio.Task[None], None] = {}
        self._owed: dict[Reply, None] = {}

    async def live(self, factory: Callable[[], Actor[M]]) -> Exception | None:
        try:
            with self._crash_on_error(), self._scope:
                self.cell.mailbox.set_policy(None)
                self._actor = actor = factory()
                actor._life = self
                await actor.started()
                await self._serve(actor)
        finally:
            await self._clean_up()
        return self._error

    def end(self) -> None:
        self._ending = True
        self._scope.cancel()

    async def _serve(self, actor: Actor[M]) -> None:
        """A told message costs no call here but the policy and the handler: each would show."""
        mailbox = self.cell.mailbox
        queue, handled = mailbox._queue, 0
        while not self._ending:
            if not queue:
                handled = 0
                await mailbox._next_arrival()
                continue
            self._in_hand = entry = queue.popleft()
            policy = mailbox._policy
            if type(entry) is Envelope:
                if not entry.withdrawn:
                    await self._open(actor, entry, policy(entry.message))
            elif isinstance(verdict := policy(entry), Deliver):
                await actor.receive(entry)
            else:
                await self._turn_away(actor, self._envelope_in_hand(), verdict)
            self._in_hand = _EMPTY
            handled += 1
            if handled == MESSAGES_PER_SLICE:
                handled = 0
                await asyncio.sleep(0)

    async def _open(self, actor: Actor[M], envelope: Envelope[M], verdict: Verdict) -> None:
        if not isinstance(verdict, Deliver):
            await self._turn_away(actor, envelope, verdict)
            return
        if envelope.origin:
            envelope.origin._release()
        try:
            answer = await actor.receive(envelope.message)
        except actor.refusals as refusal:
            if not envelope.reply:
                raise
            envelope.reply.fail(refusal)
        else:
            if envelope.reply and not envelope.taken_reply:
                envelope.reply.send(answer)

    async def _turn_away(
        self, actor: Actor[M], envelope: Envelope[M], verdict: Reject | Shelve
    ) -> None:
        mailbox = self.cell.mailbox
        if isinstance(verdict, Shelve) and not mailbox._shelve(envelope):
            verdict = Reject(FULL)
        if isinstance(verdict, Reject):
            if envelope.origin:
                envelope.origin._release()
            await actor.turned_away(envelope.message, verdict)
            if not envelope.taken_reply:
                mailbox._bounce(envelope, Rejected(verdict.why))
        elif isinstance(verdict, Shelve):
            self._in_hand = _EMPTY  # it is safe on the shelf, whatever happens now
            if not envelope.was_shelved:
                await actor.turned_away(envelope.message, verdict)
        else:
            assert_never(verdict)

    def _envelope_in_hand(self) -> Envelope[M]:
        assert self._in_hand is not _EMPTY, "there is no message in hand"
        self._in_hand = envelope = enveloped(self._in_hand)
        return envelope

    def take_reply(self) -> Reply:
        envelope = self._envelope_in_hand()
        if not envelope.taken_reply:
            envelope.taken_reply = envelope.reply or Reply()
            if envelope.reply:
                self._owed[envelope.reply] = None
                envelope.reply.add_done_callback(self._owed.pop)
        return envelope.taken_reply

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
        with self._crash_on_error(), scope:
            if not handle.cancelled and (result := await work()) is not None:
                self.cell.mailbox._put(Envelope(result, None, handle))
                return
        handle._release()

    def _child_failed(self, child: Ref[Any], error: Exception) -> None:
        assert self._actor
        try:
            self._actor.child_failed(child, error)
        except Exception as escalated:
            self._crash(escalated)

    @contextmanager
    def _crash_on_error(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._crash(error)
        except asyncio.CancelledError as stray:
            task = asyncio.current_task()
            if task and task.cancelling():
                raise
            # Nobody cancelled this task. Left alone, it would end and no supervisor would know.
            crash = RuntimeError("awaited something that was cancelled")
            crash.__cause__ = stray
            self._crash(crash)

    def _crash(self, error: Exception) -> None:
        self._error = self._error or error
        self.end()

    async def _clean_up(self) -> None:
        mailbox = self.cell.mailbox
        fate = f"crashed: {self._error!r}" if self._error else "has stopped"
        death = Died(f"{mailbox.name} {fate}")
        if self._in_hand is not _EMPTY and not (envelope := enveloped(self._in_hand)).answered:
            mailbox._bounce(envelope, death)
        self._in_hand = _EMPTY
        for reply in self._owed:
            reply.fail(death)
        if self.cell.stopping:
            mailbox._close()  # now, so that no asker waits out the clean-up
        await self._end_dependants()
        try:
            with anyio.fail_after(CLEAN_UP_DEADLINE_S):
                if self._actor:
                    await self._actor.stopped()
        except Exception:
            log.exception("%s failed to clean up", mailbox.name)
        finally:
            await self._end_dependants()  # `stopped` may have started more

    async def _end_dependants(self) -> None:
        for handle in list(self._handles):
            handle.cancel()
        await self.children.stop()
        if self._jobs:
            await asyncio.wait(self._jobs, timeout=CLEAN_UP_DEADLINE_S)
        if late := [job for job in self._jobs if not job.done()]:
            log.error("%s has a job that is slow to end", self.cell.mailbox.name)
            for job in late:
                job.cancel()  # unlike a scope's cancellation, this passes through shields
            await asyncio.wait(late, timeout=CLEAN_UP_DEADLINE_S)
