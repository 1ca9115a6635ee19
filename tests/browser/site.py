"""A small site on loopback, with a login."""

import secrets
from html import escape
from http.cookies import SimpleCookie
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

# It does what the user would: logs in, and closes the window.
LOGIN = """<script>
fetch("/session").then(() => { localStorage.token = "stored-token"; window.close() })
</script>"""
HOME = """<title>Home</title><h1>{greeting}</h1><p id=token></p>
<script>token.textContent = localStorage.token || "no token"</script>
<button onclick="this.textContent = 'Pressed'; console.log('was pressed')">Press</button>
<button id=delete onclick="if (confirm('Sure?')) missing()">Delete</button>
<a href="/echo?word=popup" target=_blank>Elsewhere</a>
<form action=/echo><select name=size><option>Small<option>Large</select><input name=word></form>"""


class Site(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Pages)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.session = None
        self.echoed = []


class Pages(BaseHTTPRequestHandler):
    def do_GET(self):
        site, address = self.server, urlsplit(self.path)
        cookie = SimpleCookie(self.headers.get("Cookie", "")).get("session")
        known = cookie and cookie.value == site.session
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        if address.path == "/session" or (address.path == "/renew" and known):
            site.session = secrets.token_hex()
            self.send_header("Set-Cookie", f"session={site.session}; HttpOnly; Path=/")
        self.end_headers()
        match address.path:
            case "/login":
                page = LOGIN
            case "/echo":
                site.echoed.append(parse_qs(address.query))
                page = f"<p>You sent {escape(site.echoed[-1]['word'][0])}</p>"
            case "/hang":
                page = "<button onclick='for (;;);'>Hang</button>"
            case "/long":
                page = "".join(f"<p>Paragraph number {number}</p>" for number in range(1000))
            case _:
                page = HOME.format(greeting="Signed in" if known else "Stranger")
        self.wfile.write(page.encode())

    def log_message(self, *_):
        pass
