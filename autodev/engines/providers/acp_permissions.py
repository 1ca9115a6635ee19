"""The answer to an agent that asks for permission."""

import re

from autodev.engines.provider import Role
from autodev.engines.providers.access import ACCESS, Access
from autodev.engines.providers.loose_json import Json
from autodev.engines.providers.stream import TOOL_SERVER

# The protocol has no field for a tool's server, so agents put it in the title.
_OUR_TOOL = re.compile(rf"(?:mcp_+)?{TOOL_SERVER}(?:_+|[./])\w+")
_OUR_COMMAND = re.compile(r"autodev tool(?: \w+(?: '[^']*')?)?")
# "Once" is preferred, because an agent may save an "always" in the user's own settings.
_ALLOW = ("allow_once", "allow_always")
_REJECT = ("reject_once",)


def answer(role: Role, call: Json, options: Json) -> str | None:
    """The id of the option to choose, if any fits."""
    kinds = _ALLOW if _permits(ACCESS[role], call) else _REJECT
    offered = {option["kind"].text: option["optionId"].text for option in options.members}
    return next((offered[kind] for kind in kinds if kind in offered), None)


def _permits(access: Access, call: Json) -> bool:
    if access == "work":
        return True
    if server := call["_meta"]["gemini-cli"]["mcp"]["server_name"].text:
        return server == TOOL_SERVER
    match call["kind"].text:
        case "read" | "search":
            return access == "read"
        case "execute":
            return bool(_OUR_COMMAND.fullmatch(call["rawInput"]["command"].text))
        case "other" | "":
            return bool(_OUR_TOOL.fullmatch(call["title"].text))
    return False
