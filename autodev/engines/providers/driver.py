"""One turn of an agent CLI: run it, stop it when it should have stopped, and count the cost."""

from collections.abc import Awaitable, Callable, Sequence

import anyio

from autodev.engines.provider import Failed, Outcome, Turn
from autodev.engines.providers.diagnosis import Lost
from autodev.engines.providers.program import launch, this_moment
from autodev.engines.providers.stream import Stream
from autodev.engines.providers.usage import Rates, Usage
from autodev.processes import Exit

LINGER_S = 1.5
"""How long a CLI has to exit after its last event. With the keeper's grace, under five seconds."""
_KILLED = 128


def tools_url(turn: Turn) -> str:
    return turn.env["AUTODEV_URL"] + "/mcp"


def options(**values: object) -> list[str]:
    """The options that are set, each as one word, so that no value can pass for an option."""
    return [f"--{name.replace('_', '-')}={value}" for name, value in values.items() if value]


def not_a_command(prompt: str) -> str:
    """A prompt such as `/cost ...` would be run by the CLI, and never reach the model."""
    return f"Your task:\n\n{prompt}" if prompt.lstrip().startswith(("/", "$")) else prompt


async def drive(
    turn: Turn, argv: Sequence[str], stream: Stream, settle: Callable[[], Awaitable[None]]
) -> Outcome:
    """`settle` reports the cost once the CLI is gone, even if the turn was cancelled."""
    running = anyio.CancelScope()

    def on_line(line: str) -> None:
        stream.feed(line)
        if stream.cut_short:
            running.cancel()
        elif stream.ended:
            running.deadline = min(running.deadline, anyio.current_time() + LINGER_S)

    try:
        ended = await launch(turn, argv, on_line=on_line, scope=running)
    finally:
        with anyio.CancelScope(shield=True):
            await settle()
    return conclude(turn, stream, ended)


def conclude(turn: Turn, stream: Stream, ended: Exit) -> Outcome:
    if 0 < ended.code < _KILLED and not (stream.conversation or stream.reading):
        turn.progress.spent(0)  # it gave up before it began a conversation
    diagnosis = stream.diagnosis(ended.code, ended.stderr, this_moment(turn))
    if isinstance(diagnosis, Lost):
        turn.progress.remember(None)
        return Failed(diagnosis.cause)
    return diagnosis


def bill(turn: Turn, stream: Stream, rates: Rates | None, *, metered: bool) -> None:
    """Report what is new in the stream's totals: at `rates` if given, else in its own dollars."""
    if stream.reading is None:
        return
    conversation, totals = stream.conversation, stream.reading.totals
    used = Usage()
    if totals:  # a CLI that fails early reports zeros, and the old totals again next time
        used = stream.reading.since(Usage.of(conversation) if conversation else Usage())
        if conversation:
            turn.progress.remember(totals.in_conversation(conversation.id))
    metered = metered or stream.metered
    if rates and used.tokens:
        turn.progress.spent(rates.cost(used), metered=metered)
    elif totals.usd or not used:
        turn.progress.spent(used.usd, metered=metered)
