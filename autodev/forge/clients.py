"""Finding, opening and updating a request. A body goes in on stdin, and never through a shell."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, ClassVar
from urllib.parse import quote, urlencode

from attrs import frozen

from autodev.forge.shell import ProgramFailed, Shell
from autodev.text import one_line

_URL = re.compile(
    r"(?:(?P<web>https?)://(?:[^/]*@)?(?P<site>\w[\w.:-]*)/"
    r"|(?:git\+)?(?:ssh|git)://(?:[^/]*@)?(?P<ssh>\w[\w.-]*)(?::\d+)?/"
    r"|(?:[^/@]*@)?(?P<scp>\w[\w.-]+):(?!//)/?)"
    r"(?P<path>[\w.-]+(?:/[\w.-]+)+)/?"
)


@frozen
class Request:
    number: int
    url: str


@frozen
class Client(ABC):
    program: ClassVar[str]
    shell: Shell
    host: str
    path: str

    @abstractmethod
    async def try_login(self) -> None: ...

    @abstractmethod
    async def find(self, branch: str) -> Request | None:
        """The open request from this repository's own branch; a fork may have one of that name."""

    @abstractmethod
    async def create(self, branch: str, base: str, title: str, body: str) -> str:
        """Open a draft, and return its address."""

    @abstractmethod
    async def update(self, request: Request, base: str, body: str) -> None:
        """The title, and whether it is a draft, stay as people have left them."""

    @abstractmethod
    def new_request_page(self, branch: str, base: str) -> str: ...

    async def _json(self, *args: str, stdin: str = "") -> Any:
        printed = await self.shell.run(self.program, *args, stdin=stdin)
        try:
            return json.loads(printed)
        except ValueError:
            raise ProgramFailed(f"it printed no JSON, but '{one_line(printed)}'") from None


class GitHub(Client):
    program = "gh"

    async def try_login(self) -> None:
        await self.find("autodev")  # gh does nothing without a login

    async def find(self, branch: str) -> Request | None:
        found = await self._json(
            "pr", "list", self._repo, f"--head={branch}", "--json=number,url,isCrossRepository"
        )
        own = (Request(it["number"], it["url"]) for it in found if not it["isCrossRepository"])
        return next(own, None)

    async def create(self, branch: str, base: str, title: str, body: str) -> str:
        options = f"--head={branch}", f"--base={base}", f"--title={title}", "--body-file=-"
        printed = await self.shell.run(
            "gh", "pr", "create", self._repo, "--draft", *options, stdin=body
        )
        return printed.strip().rpartition("\n")[2]

    async def update(self, request: Request, base: str, body: str) -> None:
        # An older gh's `pr edit` asks for classic projects, which GitHub now refuses.
        route = f"repos/{self.path}/pulls/{request.number}"
        options = f"--hostname={self.host}", "--method=PATCH", "--input=-"
        await self._json("api", route, *options, stdin=json.dumps({"base": base, "body": body}))

    def new_request_page(self, branch: str, base: str) -> str:
        return f"https://{self.host}/{self.path}/compare/{quote(base)}...{quote(branch)}?expand=1"

    @property
    def _repo(self) -> str:
        return f"--repo={self.host}/{self.path}"


class GitLab(Client):
    """Through `glab api`, since `glab mr` takes a body only as an argument."""

    program = "glab"

    async def try_login(self) -> None:
        await self._json("api", "user", f"--hostname={self.host}")

    async def find(self, branch: str) -> Request | None:
        query = urlencode({"source_branch": branch, "state": "opened"})
        found = await self._json("api", f"{self._route}?{query}", f"--hostname={self.host}")
        own = (it for it in found if it["source_project_id"] == it["target_project_id"])
        return next((Request(it["iid"], it["web_url"]) for it in own), None)

    async def create(self, branch: str, base: str, title: str, body: str) -> str:
        fields = {"source_branch": branch, "target_branch": base, "title": f"Draft: {title}"}
        return str((await self._send("POST", self._route, body, fields))["web_url"])

    async def update(self, request: Request, base: str, body: str) -> None:
        await self._send("PUT", f"{self._route}/{request.number}", body, {"target_branch": base})

    def new_request_page(self, branch: str, base: str) -> str:
        query = {"merge_request[source_branch]": branch, "merge_request[target_branch]": base}
        return f"https://{self.host}/{self.path}/-/merge_requests/new?{urlencode(query)}"

    @property
    def _route(self) -> str:
        return f"projects/{quote(self.path, safe='')}/merge_requests"

    async def _send(self, method: str, route: str, body: str, fields: dict[str, str]) -> Any:
        options = f"--method={method}", "--header=Content-Type: application/json", "--input=-"
        content = json.dumps(fields | {"description": body})
        return await self._json("api", route, f"--hostname={self.host}", *options, stdin=content)


async def client_for(shell: Shell, urls: Iterable[str]) -> Client | None:
    """By the host's name, or else by which program has a login there. It may not be installed."""
    if not (url := next(filter(None, map(_URL.fullmatch, urls)), None)):
        return None
    host = (url["site"] or await _behind_alias(shell, url["ssh"] or url["scp"])).lower()
    path = url["path"].removesuffix(".git")
    github, gitlab = GitHub(shell, host, path), GitLab(shell, host, path)
    if host == "github.com" or host.endswith(".ghe.com") or host.startswith("github."):
        return github
    if host.startswith("gitlab."):
        return gitlab
    for client in (github, gitlab):
        with suppress(ProgramFailed):
            await shell.run(client.program, "auth", "status", f"--hostname={host}")
            return client
    return None


async def _behind_alias(shell: Shell, host: str) -> str:
    """`ssh -G` only reads the user's settings, where `work` may stand for github.com."""
    with suppress(ProgramFailed):
        if found := re.search(r"^hostname (\S+)", await shell.run("ssh", "-G", host), re.MULTILINE):
            host = found[1]
    return re.sub(r"^(ssh|altssh)\.(?=git(hub|lab)\.com$)", "", host)
