"""The tools that agents call, over MCP, `autodev tool` or in process."""
