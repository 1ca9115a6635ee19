"""As much of GitHub's and GitLab's APIs as it takes to find, open and update a request."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

TOKEN = "dummy-forge-token"


class Forge(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"127.0.0.1:{self.server_port}"
        self.requests = []
        """Each has `head`, `base`, `title`, `body` and `draft`."""

    def answer(self, method, path, query, sent):
        match method, path.strip("/").split("/"):
            case "POST", ["graphql"]:
                return {"data": self._graphql(sent["query"], sent.get("variables", {}))}
            case "PATCH", ["repos", "ann", "app", "pulls", number]:
                self.requests[int(number) - 1].update(sent)
                return {}
            case "GET", ["api", "v4", "user"]:
                return {"username": "ann"}
            case _, ["api", "v4", "projects", "ann%2Fapp", "merge_requests", *number]:
                return self._merge_requests(method, number, query, sent)
        return None

    def _graphql(self, query, variables):
        if "createPullRequest" in query:
            it = variables["input"]
            self._open(it["headRefName"], it["baseRefName"], it["title"], it["body"], it["draft"])
            return {"createPullRequest": {"pullRequest": {"id": "P", "url": self._url()}}}
        if "pullRequests(" in query:
            head = variables.get("headBranch") or variables.get("headRefName")
            nodes = [
                {"number": number, "url": self._url(number), "isCrossRepository": False}
                for number in self._from(head)
            ]
            return {"repository": {"pullRequests": {"nodes": nodes, "totalCount": len(nodes)}}}
        repository = {"id": "R", "name": "app", "owner": {"login": "ann"}}
        more = {"defaultBranchRef": {"name": "main"}, "viewerPermission": "WRITE"}
        return {"repository": repository | more}

    def _merge_requests(self, method, number, query, sent):
        if method == "GET":
            own = {"source_project_id": 1, "target_project_id": 1}
            found = self._from(query["source_branch"][0])
            return [{"iid": it, "web_url": self._url(it), **own} for it in found]
        base, body = sent["target_branch"], sent["description"]
        if method == "PUT":
            self.requests[int(number[0]) - 1].update(base=base, body=body)
            return {}
        title = sent["title"].removeprefix("Draft: ")
        self._open(sent["source_branch"], base, title, body, title != sent["title"])
        return {"web_url": self._url()}

    def _open(self, head, base, title, body, draft):
        self.requests.append(
            {"head": head, "base": base, "title": title, "body": body, "draft": draft}
        )

    def _from(self, head):
        return [number for number, it in enumerate(self.requests, 1) if it["head"] == head]

    def _url(self, number=None):
        return f"https://forge.localhost/ann/app/pull/{number or len(self.requests)}"


class _Handler(BaseHTTPRequestHandler):
    def handle_any(self):
        url, content = urlsplit(self.path), self._content()
        is_json = "json" in self.headers.get("Content-Type", "")
        if not any(TOKEN in value for value in self.headers.values()):
            status, answer = 401, {"message": "401 Unauthorized"}
        else:
            sent = json.loads(content) if content and is_json else None
            answer = self.server.answer(self.command, url.path, parse_qs(url.query), sent)
            status = 404 if answer is None else 200
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    do_GET = do_POST = do_PUT = do_PATCH = handle_any

    def _content(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        content = b""
        while size := int(self.rfile.readline(), 16):
            content += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return content
