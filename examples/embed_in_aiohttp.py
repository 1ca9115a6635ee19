"""Someone else's aiohttp app, with AutoDev living inside it.

    python examples/embed_in_aiohttp.py PROJECT [PORT]
    curl -H 'Content-Type: application/json' -d '{"goal": "Fix the build"}' localhost:8080/runs
    curl localhost:8080/runs/r1/events

Whoever can reach this app can make agents run commands as you: put your own sign-in before it.
"""

import json
import sys
from collections.abc import AsyncIterator

from aiohttp import web
from aiohttp.typedefs import Handler

from autodev import AutoDev, AutoDevError

DEV = web.AppKey("dev", AutoDev)
PROJECT = web.AppKey("project", str)
routes = web.RouteTableDef()


@routes.post("/runs")
async def start_run(request: web.Request) -> web.Response:
    if request.content_type != "application/json":  # which a foreign page cannot send
        raise web.HTTPUnsupportedMediaType
    goal = (await request.json()).get("goal", "")
    run = await request.app[DEV].start(request.app[PROJECT], goal, config={"maxSpendUsd": 5})
    return web.json_response({"run": run.id}, status=201)


@routes.get("/runs/{id}/events")
async def stream_events(request: web.Request) -> web.StreamResponse:
    run = await request.app[DEV].run(request.match_info["id"])
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    await response.prepare(request)
    async for event in run.events(after=int(request.headers.get("Last-Event-ID", 0))):
        await response.write(f"id: {event.seq}\ndata: {json.dumps(event.to_json())}\n\n".encode())
    return response


@web.middleware
async def explain_refusals(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except AutoDevError as error:
        return web.json_response({"error": str(error)}, status=400)


async def host_autodev(app: web.Application) -> AsyncIterator[None]:
    async with AutoDev.open() as app[DEV]:
        yield


def create_app(project: str) -> web.Application:
    app = web.Application(middlewares=[explain_refusals])
    app[PROJECT] = project
    app.cleanup_ctx.append(host_autodev)
    app.add_routes(routes)
    return app


if __name__ == "__main__":
    port = int(sys.argv[2]) if len(sys.argv) > 2 else 8080
    web.run_app(create_app(sys.argv[1]), host="127.0.0.1", port=port)
