"""The server process, which the command line starts when it needs one."""

import asyncio
import logging
import os
import signal
import sys

from autodev.errors import AutoDevError
from autodev.home import Home
from autodev.server.hosting import HomeInUse, hosting


async def serve(home: Home) -> None:
    stop, loop = asyncio.Event(), asyncio.get_running_loop()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set))
    async with hosting(home, dict(os.environ), {}, stop.set) as service:
        host_gone = asyncio.create_task(service.host.wait_stopped())
        host_gone.add_done_callback(lambda _: stop.set())
        await stop.wait()


def main() -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(name)s %(message)s")
    try:
        asyncio.run(serve(Home(sys.argv[1])))
    except HomeInUse:
        pass  # two commands started a server at once, and the other won
    except (AutoDevError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
