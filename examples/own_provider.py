"""A provider of your own. This one needs no model: it strips trailing spaces from Markdown.

python examples/own_provider.py PROJECT
"""

import asyncio
import re
import sys
import tempfile
from pathlib import Path

from autodev import AutoDev, Finished, Outcome, Provider, Turn

TRAILING = re.compile(rb"[ \t]+(?=\r?$)", re.MULTILINE)


class Tidier(Provider):
    async def run(self, turn: Turn) -> Outcome:
        turn.progress.spent(0)
        untidy = [path for path in turn.cwd.rglob("*.md") if TRAILING.search(path.read_bytes())]
        if turn.role == "auditor":
            gaps = [f"{path.name} has trailing spaces." for path in untidy]
            await turn.call("verdict", {"met": not gaps, "gaps": gaps})
            return Finished()
        for path in untidy:
            path.write_bytes(TRAILING.sub(b"", path.read_bytes()))
        await turn.call("post", {"kind": "done", "text": f"Tidied {len(untidy)} files."})
        return Finished("Strip trailing spaces")


async def main(project: Path) -> None:
    with tempfile.TemporaryDirectory() as home:
        async with AutoDev.open(home, providers={"tidier": Tidier()}) as dev:
            team = [{"name": "dev", "provider": "tidier"}]
            run = await dev.start(project, "No trailing spaces in Markdown", team=team)
            async for event in run.events():
                print(event.event)
            print((await run.diff()).decode())


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1])))
