"""Keeps secrets out of whatever is written down."""

import json
import re
from collections.abc import Callable, Iterable, Iterator

REDACTED = "[secret]"
DISTINCTIVE_LENGTH = 8
"""Anything shorter turns up by chance."""

_REDACTED = REDACTED.encode()


class Redactor:
    """`source` is asked before each use, for secrets that nobody is there to `add`."""

    def __init__(
        self, secrets: Iterable[str] = (), *, source: Callable[[], Iterable[str]] = tuple
    ) -> None:
        self._source = source
        self._secrets: set[str] = set()
        self._spellings: set[bytes] = set()
        self.add(secrets)

    def add(self, secrets: Iterable[str]) -> None:
        for secret in set(secrets) - self._secrets - {""}:
            self._secrets.add(secret)
            for part in (secret, *distinctive_parts(secret)):
                self._spellings |= spellings(part)

    def text(self, text: str) -> str:
        blanked, _ = self.split(_encoded(text), ended=True)
        return blanked.decode(errors="surrogatepass")

    def split(self, data: bytes, *, ended: bool) -> tuple[bytes, bytes]:
        """What can be written now, blanked, and the end that may yet turn out to be a secret."""
        self.add(self._source())
        if not self._spellings:
            return data, b""
        open_ends = [] if ended else sorted(self._open_ends(data))
        # A blank stands for itself, so that blanking twice changes nothing.
        longest_first = sorted({*self._spellings, _REDACTED}, key=len, reverse=True)
        pieces, done = [], 0
        for match in re.finditer(b"|".join(map(re.escape, longest_first)), data):
            if any(done <= start <= match.start() for start in open_ends):
                break
            pieces += [data[done : match.start()], _REDACTED]
            done = match.end()
        held = next((start for start in open_ends if start >= done), len(data))
        return b"".join([*pieces, data[done:held]]), data[held:]

    def _open_ends(self, data: bytes) -> Iterator[int]:
        """Each place from which the rest of the data is the beginning of a secret."""
        for spelling in self._spellings:
            start = max(len(data) - len(spelling), -1)
            while (start := data.find(spelling[:1], start + 1)) >= 0:
                if spelling.startswith(data[start:]):
                    yield start


class RedactedStream:
    """Passes a stream on without its secrets, wherever the chunks happen to end."""

    def __init__(self, blanks: Redactor, *sinks: Callable[[bytes], None]) -> None:
        self._blanks = blanks
        self._sinks = sinks
        self._held = b""

    def feed(self, chunk: bytes) -> None:
        self._pass_on(self._held + chunk, ended=False)

    def close(self) -> None:
        self._pass_on(self._held, ended=True)

    def _pass_on(self, data: bytes, *, ended: bool) -> None:
        blanked, self._held = self._blanks.split(data, ended=ended)
        for sink in self._sinks:
            sink(blanked)


def distinctive_parts(secret: str) -> set[str]:
    """Tools number or indent the lines of a key, so each must be known by itself."""
    lines = (line.strip() for line in secret.splitlines() if not line.startswith("-----"))
    return {part for part in (secret, *lines) if len(part) >= DISTINCTIVE_LENGTH}


def spellings(secret: str) -> set[bytes]:
    """As it is, in JSON, and in JSON that is quoted in JSON."""
    once = _escaped(secret)
    twice = (again for text in once for again in _escaped(text))
    return set(map(_encoded, (secret, *once, *twice)))


def _escaped(text: str) -> set[str]:
    return {json.dumps(text, ensure_ascii=only_ascii)[1:-1] for only_ascii in (True, False)}


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
