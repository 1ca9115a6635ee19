"""The towers' tools. They are the same by night as by day."""

from autodev.tools.catalog import Tool
from autodev.tools.schema import fields, text
from autodev.towers.calls import (
    AutoCall,
    DecideCall,
    NudgeCall,
    OverviewCall,
    RelayCall,
    RememberCall,
)
from autodev.towers.memory import MAX_ENTRY_CHARS

_WORDS = 4_000
_WAIT = text("A wait's id, such as W3", 20)
_BASIS = text("The id of the user's entry in your memory that covers it, such as S1", _WORDS)
_PROJECT = text("A project's path, or its folder's name", 4_096)

TOWER_TOOLS = (
    Tool(
        name="decide",
        role="tower",
        description="Answer a wait for the user, who is away, as an entry of theirs tells you to.",
        schema=fields({"wait": _WAIT, "answer": text("The answer", _WORDS), "basis": _BASIS}, {}),
        message=lambda given: DecideCall(**given),
    ),
    Tool(
        name="nudge",
        role="tower",
        description="Post to a participant that is idle, which gives it a turn. It lifts no pause.",
        schema=fields(
            {"participant": text("Its name", 100), "text": text("What it could do", _WORDS)}, {}
        ),
        message=lambda given: NudgeCall(**given),
    ),
    Tool(
        name="boss_auto",
        role="main-tower",
        description=(
            "Draft auto mode, when the user's message says that they are going to bed or leaving; "
            "or end it, when it says that they are up or back."
        ),
        schema=fields({"on": {"type": "boolean"}}, {}),
        message=lambda given: AutoCall(**given),
    ),
    Tool(
        name="overview",
        role="main-tower",
        description="Every project's run: its state, team, tasks, spend, waits and latest posts.",
        schema=fields({}, {}),
        message=lambda _: OverviewCall(),
    ),
    Tool(
        name="relay",
        role="main-tower",
        description=(
            "Pass something on to a project. With `wait` and `basis`, ask its tower to settle a "
            "shelved or refused wait from that entry. It lifts no pause."
        ),
        schema=fields(
            {"project": _PROJECT, "text": text("What to pass on", _WORDS)},
            {"wait": _WAIT, "basis": _BASIS},
        ),
        message=lambda given: RelayCall(**given),
    ),
    Tool(
        name="remember",
        role="main-tower",
        description=(
            "Write down a standing instruction, for one project or else for all. "
            "It counts once the user has confirmed it."
        ),
        schema=fields(
            {"text": text("In the user's own words", MAX_ENTRY_CHARS)}, {"project": _PROJECT}
        ),
        message=lambda given: RememberCall(**given),
    ),
)
