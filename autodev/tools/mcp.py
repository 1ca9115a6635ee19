"""The tools-only part of the Model Context Protocol. The SDK's server needs a second web stack."""

import base64
import json
from typing import Any

import anyio

from autodev.errors import AutoDevError
from autodev.tools.gateway import Toolbox
from autodev.version import VERSION

PROTOCOLS = ("2025-11-25", "2025-06-18", "2025-03-26")
INVALID_REQUEST = -32600
NO_SUCH_METHOD = -32601
_SHOW_AN_IMAGE = ("browser_screenshot",)  # their result's `path` is a PNG file


async def answer(toolbox: Toolbox, request: object) -> dict[str, Any] | None:
    """The response to a JSON-RPC message, or None if it needs none."""
    match request:
        case {"id": number, "method": str(method), **rest}:
            params = rest.get("params")
            result = await _result(toolbox, method, params if isinstance(params, dict) else {})
            if result is None:
                return _error(number, NO_SUCH_METHOD, f"There is no method {method}.")
            return {"jsonrpc": "2.0", "id": number, "result": result}
        case {"jsonrpc": _}:
            return None
        case _:
            return _error(None, INVALID_REQUEST, "Send one JSON-RPC message.")


async def _result(toolbox: Toolbox, method: str, params: dict[str, Any]) -> dict[str, Any] | None:
    match method:
        case "initialize":
            asked = params.get("protocolVersion")
            return {
                "protocolVersion": asked if asked in PROTOCOLS else PROTOCOLS[0],
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "autodev", "version": VERSION},
            }
        case "ping":
            return {}
        case "tools/list":
            return {
                "tools": [
                    {"name": tool.name, "description": tool.description, "inputSchema": tool.schema}
                    for tool in toolbox.tools.values()
                ]
            }
        case "tools/call":
            name = str(params.get("name"))
            try:
                result = await toolbox.call(name, params.get("arguments") or {})
            except AutoDevError as error:  # as a result, so that the model reads it and tries again
                return _content(str(error), is_error=True)
            images = [await _image(result["path"])] if name in _SHOW_AN_IMAGE else []
            return _content(json.dumps(result), *images, is_error=False)
        case _:
            return None


async def _image(path: str) -> dict[str, str]:
    data = base64.b64encode(await anyio.Path(path).read_bytes()).decode()
    return {"type": "image", "data": data, "mimeType": "image/png"}


def _content(text: str, *images: dict[str, str], is_error: bool) -> dict[str, Any]:
    return {"content": [{"type": "text", "text": text}, *images], "isError": is_error}


def _error(number: object, code: int, message: str) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "id": number, "error": {"code": code, "message": message}}
