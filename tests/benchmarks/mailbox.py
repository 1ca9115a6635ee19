"""What a message costs, beside a plain `asyncio.Queue` and Pykka.

Three jobs: bursts of tells to one receiver, asks one after another, and one token passed around a
ring of 1,000. Every actor has a policy set, and every ask of an actor has a deadline. The queue is
bounded like a mailbox, is filled with `put_nowait`, and has a task that awaits the same handler for
each message. Its asks carry a future, and are measured both bare and under `asyncio.timeout`.

The contenders take turns in short rounds, timed in the CPU seconds of all threads, without their
start and stop. A figure is the median of the rounds' ratios. Memory is what `tracemalloc` sees
1,000 idle actors hold.
"""

import asyncio
import gc
import statistics
import time
import tracemalloc
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

import pykka

from actors import Actor, Deliver, Shelve, System
from actors.actor import DEFAULT_CAPACITY
from tests.benchmarks.figures import Figure

ROUNDS = 19
RING = 1000
BURST = 1000
DEADLINE_S = 30
DELIVER, SHELVE = Deliver(), Shelve()


def policy(message):
    return SHELVE if isinstance(message, str) else DELIVER


class Node:
    """Answers a number with itself, counts it down if in a ring, and says when it meets 0."""

    def __init__(self):
        self.finish = self.tell_next = None

    async def receive(self, number):
        if not number:
            self.finish()
        elif self.tell_next:
            self.tell_next(number - 1)
        return number


class ActorNode(Node, Actor):
    @classmethod
    @asynccontextmanager
    async def running(cls, count):
        nodes = [cls() for _ in range(count)]
        async with System() as system:
            for node in nodes:
                node.tell = system.spawn(lambda node=node: node, "node").tell
            await asyncio.sleep(0)
            yield nodes

    async def started(self):
        self.mailbox.set_policy(policy)

    async def ask_each(self, numbers):
        ref = self.ref
        for number in numbers:
            assert await ref.ask(number, timeout_s=DEADLINE_S) == number


class QueueNode(Node):
    def __init__(self):
        super().__init__()
        self.queue = asyncio.Queue(DEFAULT_CAPACITY)
        self.tell = self.queue.put_nowait

    @classmethod
    @asynccontextmanager
    async def running(cls, count):
        nodes = [cls() for _ in range(count)]
        tasks = [asyncio.create_task(node.serve()) for node in nodes]
        await asyncio.sleep(0)
        yield nodes
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)

    async def serve(self):
        while True:
            await self.receive(await self.queue.get())


class AskedQueueNode(QueueNode):
    async def serve(self):
        while True:
            number, reply = await self.queue.get()
            reply.set_result(await self.receive(number))

    async def ask_each(self, numbers):
        loop = asyncio.get_running_loop()
        for number in numbers:
            self.queue.put_nowait((number, reply := loop.create_future()))
            assert await reply == number


class TimedQueueNode(AskedQueueNode):
    async def ask_each(self, numbers):
        loop = asyncio.get_running_loop()
        for number in numbers:
            self.queue.put_nowait((number, reply := loop.create_future()))
            async with asyncio.timeout(DEADLINE_S):
                assert await reply == number


class PykkaNode(pykka.ThreadingActor):
    """The same node again, as Pykka's handlers are not coroutines."""

    def __init__(self, nodes):
        super().__init__()
        self.finish = self.tell_next = None
        self.tell = self.actor_ref.tell
        nodes.append(self)

    @classmethod
    @asynccontextmanager
    async def running(cls, count):
        nodes = []
        try:
            for _ in range(count):
                cls.start(nodes)
            yield nodes
        finally:
            pykka.ActorRegistry.stop_all()

    def on_receive(self, number):
        if not number:
            self.finish()
        elif self.tell_next:
            self.tell_next(number - 1)
        return number

    async def ask_each(self, numbers):
        for number in numbers:
            assert self.actor_ref.ask(number, timeout=DEADLINE_S) == number


def finish_line(node):
    """An event that the node sets on meeting 0, from whichever thread."""
    finished = asyncio.Event()
    node.finish = partial(asyncio.get_running_loop().call_soon_threadsafe, finished.set)
    return finished


async def tell(nodes, messages):
    send = nodes[0].tell
    for _ in range(messages // BURST):
        finished = finish_line(nodes[0])
        for number in reversed(range(BURST)):
            send(number)
        await finished.wait()


async def ask(nodes, messages):
    await nodes[0].ask_each(range(messages, 0, -1))


async def ring(nodes, messages):
    finished = finish_line(nodes[(messages - 1) % RING])
    nodes[0].tell(messages - 1)
    await finished.wait()


async def race(job, messages, contenders, size=1):
    """Each contender's messages per CPU second, round by round."""
    rates = {contender: [] for contender in contenders}
    async with AsyncExitStack() as stack:
        teams = {kind: await stack.enter_async_context(kind.running(size)) for kind in contenders}
        if size > 1:
            for nodes in teams.values():
                for node, following in zip(nodes, [*nodes[1:], nodes[0]], strict=True):
                    node.tell_next = following.tell
        for _ in range(ROUNDS):
            for contender, nodes in teams.items():
                began = time.process_time()
                await job(nodes, messages)
                rates[contender].append(messages / (time.process_time() - began))
    return rates


def compare(what, job, messages, rivals, size=1):
    rates = asyncio.run(race(job, messages, [ActorNode, *(kind for _, kind, _ in rivals)], size))
    ours = rates[ActorNode]
    for name, kind, goal in rivals:
        ratio = statistics.median(a / b for a, b in zip(ours, rates[kind], strict=True))
        detail = f"{statistics.median(ours):,.0f} and {statistics.median(rates[kind]):,.0f}"
        yield Figure(f"{what}, against {name}", ratio, "x", goal, f"{detail} per CPU second")


async def idle_kib():
    gc.collect()
    tracemalloc.start()
    try:
        async with ActorNode.running(RING):
            gc.collect()
            return tracemalloc.get_traced_memory()[0] / RING / 1024
    finally:
        tracemalloc.stop()


def measure():
    ahead_of_pykka = ("Pykka", PykkaNode, ("at least", 1))
    rivals = [("a queue", QueueNode, ("at least", 1.2)), ahead_of_pykka]
    yield from compare("Tell", tell, 10_000, rivals)
    rivals = [
        ("a queue without one", AskedQueueNode, ("at least", 0.45)),
        ("a queue with one", TimedQueueNode, ("at least", 0.45)),
        ahead_of_pykka,
    ]
    yield from compare("Ask with a deadline", ask, 1000, rivals)
    rivals = [("queues", QueueNode, ("at least", 0.6)), ahead_of_pykka]
    yield from compare(f"A ring of {RING:,}", ring, 3 * RING, rivals, size=RING)
    yield Figure("An idle actor", asyncio.run(idle_kib()), "KiB", ("at most", 8))
