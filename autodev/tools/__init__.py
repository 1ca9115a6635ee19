"""Serves agents their tools: over MCP, through `autodev tool`, or in process.

Start at `gateway.py`, which checks a call and hands it to the turn's handler. Each tool is a class
marked `@tool`, in `asking.py`, `browsing.py`, `runs/tool_calls.py` or `towers/calls.py`.
"""
