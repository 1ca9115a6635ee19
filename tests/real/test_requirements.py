"""The real agent CLIs keep the list of requirements, and give a full verdict, through MCP."""

import json

import pytest

from autodev.runs.tool_calls import PostTool, RequirementsCall, VerdictCall
from autodev.tool_schema import TOOLS

pytestmark = [pytest.mark.real, pytest.mark.anyio]

ADDED = [
    {"text": "It greets", "proof": "sh proofs/greets.sh", "files": ["proofs"]},
    {"text": "The README stays"},
    {"text": "It sings"},
]
VERDICT = {
    "summary": "It adds a greeting.",
    "risk": "medium",
    "reservations": ["It is only in English."],
    "readFirst": ["hello.txt:1"],
}
LIMITS = {"minLength", "maxLength", "maxItems", "pattern"}
STEPS = [
    {"mcp": "autodev/requirements", "args": {"add": ADDED}},
    {"mcp": "autodev/requirements", "args": {"prove": {"id": 2, "proof": "test -e README.md"}}},
    {"mcp": "autodev/requirements", "args": {"drop": {"id": 3, "why": "Nobody asked."}}},
    {"mcp": "autodev/post", "args": {"kind": "assumption", "text": "Lower case will do."}},
    {"shell": "mkdir proofs; echo 'cat hello.txt' > proofs/greets.sh; echo hello > hello.txt"},
    {"mcp": "autodev/post", "args": {"kind": "done", "text": "The greeting is in."}},
    {"say": "Add a greeting"},
    {"mcp": "autodev/verdict", "args": {"met": True, **VERDICT}},
    {"say": "It is met."},
]


def objects_in(value):
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for part in value:
            yield from objects_in(part)


def without(keys, schema):
    if not isinstance(schema, dict):
        return schema
    return {key: without(keys, value) for key, value in schema.items() if key not in keys}


@pytest.mark.parametrize(
    ("engine", "schema_key", "differences"),
    [
        ({"provider": "claude"}, "input_schema", set()),
        ({"provider": "codex"}, "parameters", LIMITS),  # Codex leaves these out
        (
            {"provider": "gemini", "model": "gemini-2.5-pro"},
            "parametersJsonSchema",
            {"wait_for_previous"},  # Gemini CLI adds this to every tool
        ),
    ],
    ids=["claude", "codex", "gemini"],
)
async def test_the_tools_reach_the_model_and_its_calls_reach_the_report(
    engine, schema_key, differences, autodev, model_api, gemini_api, env
):
    api = gemini_api(STEPS) if engine["provider"] == "gemini" else await model_api({"*": STEPS})
    autodev.env = env | api.env
    autodev.configure(**engine)

    autodev("start", "Greet the world.")

    offered = {
        it["name"].rpartition("_")[2]: (it["description"], without(differences, it[schema_key]))
        for it in objects_in(api.requests)
        if schema_key in it
    }
    ours = {tool.arguments: tool for tools in TOOLS.values() for tool in tools}
    for tool in (ours[RequirementsCall], ours[PostTool], ours[VerdictCall]):
        assert offered[tool.name] == (tool.description, without(differences, tool.schema))

    assert {event["provider"] for event in autodev.events("turn.ended")} == {engine["provider"]}
    report = json.loads(autodev("report", "--json").stdout)
    assert report["outcome"] == "Run r1: completed. The audit passed, with medium risk."
    assert [(it["text"], it["proof"], it["result"]) for it in report["requirements"]] == [
        ("It greets", "sh proofs/greets.sh", "proved"),
        ("The README stays", "test -e README.md", "passes"),
        ("It sings", None, "dropped"),
    ]
    greets, _, sings = report["requirements"]
    assert "hello.txt" in greets["lastLine"]  # so `files` took the script to the old code
    assert sings["droppedWhy"] == "Nobody asked."
    assert report["assumptions"] == ["Lower case will do."]
    assert VERDICT.items() <= report["audit"].items()
