"""Runs actors. A `Supervisor` lasts from spawn to stop, and makes a new `Instance` after a crash.

Each actor and job is a plain task, not a member of its parent's task group. A group would cancel
all its members at once and in no particular order, and wrap an embedding app's own exceptions.
Here children stop one by one, newest first, and every task is still awaited by its owner.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, Generic, TypeVar, assert_never

import anyio
from attrs import Factory, define, frozen

from actors.actor import Actor
from actors.errors import Died, Rejected
from actors.mailbox import FULL, DeadLetter, Envelope, Mailbox, Reply, as_envelope
from actors.policy import Deliver, Reject, Shelve, Verdict
from actors.ref import Ref
from actors.supervision import Restarts
from actors.timers import Alarms, Handle, Schedule, Timeouts

M = TypeVar("M")
N = TypeVar("N")

CLEAN_UP_DEADLINE_S = 30
MESSAGES_PER_SLICE = 64
_NO_MESSAGE: Envelope[Any] = Envelope(None)  # not None itself, which can be a message

log = logging.getLogger("actors")


@frozen
class SystemServices:
    """What all the actors of one system share."""

    alarms: Alarms
    deadlines: Timeouts
    on_dead_letter: Callable[[DeadLetter], None]


@define
class Children:
    """The actors that one actor, or the system itself, has spawned."""

    services: SystemServices
    on_failure: Callable[[Ref[Any], Exception], None]
    parent: "Supervisor[Any] | None" = None
    running: "dict[Supervisor[Any], None]" = Factory(dict)  # an ordered set

    def spawn(
        self, factory: Callable[[], Actor[N]], name: str, restarts: Restarts, capacity: int
    ) -> Ref[N]:
        mailbox: Mailbox[N] = Mailbox(name, capacity, self.services.on_dead_letter)
        return Supervisor(self, factory, mailbox, restarts).ref

    async def stop(self) -> None:
        while self.running:
            await next(reversed(self.running)).ref.stop()


class Supervisor(Generic[M]):
    """Keeps one actor running, in a task that starts with a copy of the spawner's context."""

    def __init__(
        self,
        siblings: Children,
        factory: Callable[[], Actor[M]],
        mailbox: Mailbox[M],
        restarts: Restarts,
    ) -> None:
        self.services = siblings.services
        self.mailbox = mailbox
        self.stopping = False
        self._stopped = asyncio.Event()
        self.ref: Ref[M] = Ref(mailbox, self.services.deadlines, self._request_stop, self._stopped)
        self._siblings = siblings
        self._instance: Instance[M] | None = None
        self._task = asyncio.create_task(self._supervise(factory, restarts), name=mailbox.name)
        # Not a `finally`: a task that is cancelled before its first step never enters one.
        self._task.add_done_callback(self._finish)
        siblings.running[self] = None

    def _request_stop(self) -> None:
        self.stopping = True
        if self._instance:
            self._instance.end()

    async def _supervise(
        self, factory: Callable[[], Actor[M]], restarts: Restarts
    ) -> Exception | None:
        """Returns the last error if the actor crashed too often."""
        crashes: tuple[float, ...] = ()
        while not self.stopping:
            self._instance = Instance(self)
            error = await self._instance.run(factory)
            # An ask of an ancestor that is stopping fails. That is no crash: this actor stops next.
            if error is None or (isinstance(error, Died) and self._is_or_will_be_stopping()):
                break
            # Logged in the actor's own task, so that log handlers see its context variables.
            log.error("%s crashed", self.mailbox.name, exc_info=error)
            recent = restarts.after_crash(crashes, anyio.current_time())
            if recent is None:
                return error
            crashes = recent
            await asyncio.sleep(0)  # an instance can crash without ever yielding to the loop
        return None

    def _is_or_will_be_stopping(self) -> bool:
        parent = self._siblings.parent
        return self.stopping or (parent is not None and parent._is_or_will_be_stopping())

    def _finish(self, task: asyncio.Task[Exception | None]) -> None:
        self.mailbox._close()
        del self._siblings.running[self]
        self._stopped.set()
        if not task.cancelled() and (error := task.result()) and not self.stopping:
            self._siblings.on_failure(self.ref, error)


class Instance(Generic[M]):
    """One instance of an actor, and all that it owns."""

    def __init__(self, supervisor: Supervisor[M]) -> None:
        self.alarms = supervisor.services.alarms
        self._supervisor = supervisor
        self._mailbox = supervisor.mailbox
        self._children = Children(supervisor.services, self._child_failed, supervisor)
        self.spawn = self._children.spawn
        self._scope = anyio.CancelScope()
        self._ending = False
        self._actor: Actor[M] | None = None
        self._error: Exception | None = None
        self._current: M | Envelope[M] = _NO_MESSAGE
        self._handles: dict[Handle, None] = {}
        self._jobs: dict[asyncio.Task[None], None] = {}
        self._deferred_replies: dict[Reply, None] = {}

    async def run(self, factory: Callable[[], Actor[M]]) -> Exception | None:
        try:
            with self._crash_on_error(), self._scope:
                self._mailbox.set_policy(None)
                self._actor = actor = factory()
                actor.ref, actor.mailbox = self._supervisor.ref, self._mailbox
                actor._runtime = self
                await actor.started()
                await self._serve(actor)
        finally:
            await self._clean_up()
        return self._error

    def end(self) -> None:
        self._ending = True
        self._scope.cancel()

    async def _serve(self, actor: Actor[M]) -> None:
        """The hot path. For a plain `tell` it calls only the policy and the handler, for speed."""
        mailbox, queue, handled = self._mailbox, self._mailbox._queue, 0
        while not self._ending:
            if not queue:
                handled = 0
                await mailbox._next_arrival()
                continue
            self._current = entry = queue.popleft()
            policy = mailbox._policy
            if type(entry) is Envelope:
                if not entry.withdrawn:
                    await self._handle(actor, entry, policy(entry.message))
            elif isinstance(verdict := policy(entry), Deliver):
                await actor.receive(entry)
            else:
                await self._turn_away(actor, self._current_envelope(), verdict)
            self._current = _NO_MESSAGE
            handled += 1
            if handled == MESSAGES_PER_SLICE:
                handled = 0
                await asyncio.sleep(0)

    async def _handle(self, actor: Actor[M], envelope: Envelope[M], verdict: Verdict) -> None:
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
            if envelope.reply and not envelope.deferred_reply:
                envelope.reply.send(answer)

    async def _turn_away(
        self, actor: Actor[M], envelope: Envelope[M], verdict: Reject | Shelve
    ) -> None:
        if isinstance(verdict, Shelve) and not self._mailbox._shelve(envelope):
            verdict = Reject(FULL)
        if isinstance(verdict, Reject):
            if envelope.origin:
                envelope.origin._release()
            await actor.turned_away(envelope.message, verdict)
            if not envelope.deferred_reply:
                self._mailbox._return_to_sender(envelope, Rejected(verdict.why))
        elif isinstance(verdict, Shelve):
            self._current = _NO_MESSAGE  # it is on the shelf, so a crash must not return it
            if not envelope.was_shelved:
                await actor.turned_away(envelope.message, verdict)
        else:
            assert_never(verdict)

    def _current_envelope(self) -> Envelope[M]:
        assert self._current is not _NO_MESSAGE, "there is no current message"
        self._current = envelope = as_envelope(self._current)
        return envelope

    def defer_reply(self) -> Reply:
        envelope = self._current_envelope()
        if not envelope.deferred_reply:
            envelope.deferred_reply = envelope.reply or Reply()
            if envelope.reply:
                self._deferred_replies[envelope.reply] = None
                envelope.reply.add_done_callback(self._deferred_replies.pop)
        return envelope.deferred_reply

    def set_timer(self, message: M, schedule: Schedule) -> Handle:
        handle = Handle(self._handles)
        handle._on_cancel = schedule(partial(self._mailbox._put, Envelope(message, None, handle)))
        return handle

    def start_job(self, work: Callable[[], Awaitable[M | None]]) -> Handle:
        handle, scope = Handle(self._handles), anyio.CancelScope()
        handle._on_cancel = scope.cancel
        task = asyncio.create_task(self._run_job(work, handle, scope))
        self._jobs[task] = None
        task.add_done_callback(self._jobs.pop)
        return handle

    async def _run_job(
        self, work: Callable[[], Awaitable[M | None]], handle: Handle, scope: anyio.CancelScope
    ) -> None:
        with self._crash_on_error(), scope:
            if not handle.cancelled and (result := await work()) is not None:
                self._mailbox._put(Envelope(result, None, handle))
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
            # This task was not cancelled, so without this it would end unnoticed.
            crash = RuntimeError("awaited something that was cancelled")
            crash.__cause__ = stray
            self._crash(crash)

    def _crash(self, error: Exception) -> None:
        self._error = self._error or error
        self.end()

    async def _clean_up(self) -> None:
        mailbox = self._mailbox
        how = f"crashed: {self._error!r}" if self._error else "has stopped"
        died = Died(f"{mailbox.name} {how}")
        envelope = as_envelope(self._current)
        if envelope is not _NO_MESSAGE and not envelope.answered:
            mailbox._return_to_sender(envelope, died)
        self._current = _NO_MESSAGE
        for reply in self._deferred_replies:
            reply.fail(died)
        if self._supervisor.stopping:
            mailbox._close()  # early, so that askers need not wait for the clean-up
        await self._stop_children_and_jobs()
        try:
            with anyio.fail_after(CLEAN_UP_DEADLINE_S):
                if self._actor:
                    await self._actor.stopped()
        except Exception:
            log.exception("%s failed to clean up", mailbox.name)
        finally:
            await self._stop_children_and_jobs()  # `stopped` may have started more

    async def _stop_children_and_jobs(self) -> None:
        for handle in list(self._handles):
            handle.cancel()
        await self._children.stop()
        if self._jobs:
            await asyncio.wait(self._jobs, timeout=CLEAN_UP_DEADLINE_S)
        if late := [job for job in self._jobs if not job.done()]:
            log.error("%s has a job that is slow to end", self._mailbox.name)
            for job in late:
                job.cancel()  # unlike a scope's cancellation, this passes through shields
            await asyncio.wait(late, timeout=CLEAN_UP_DEADLINE_S)
