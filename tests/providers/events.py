"""Events in the shapes that the CLIs print."""

INIT = {"type": "system", "subtype": "init", "session_id": "s1", "apiKeySource": "none"}
THREAD = {"type": "thread.started", "thread_id": "s1"}


def result(text="Done.", usd=0.5, **fields):
    return {"type": "result", "is_error": False, "result": text, "total_cost_usd": usd} | fields


def assistant(block, **fields):
    return {"type": "assistant", "message": {"content": [block]}} | fields


def rate_limit(**info):
    return {"type": "rate_limit_event", "rate_limit_info": info}


def item(phase, **fields):
    return {"type": f"item.{phase}", "item": {"id": "i1"} | fields}


def tokens(read, cached=0, written=0):
    return {"input_tokens": read, "cached_input_tokens": cached, "output_tokens": written}


def completed(*counts):
    return {"type": "turn.completed", "usage": tokens(*counts)}


def failed(message):
    return {"type": "turn.failed", "error": {"message": message}}


def record(kind, **payload):
    return {"type": kind, "payload": payload}
