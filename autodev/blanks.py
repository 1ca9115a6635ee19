"""Keeps secrets out of whatever is written down."""

from collections.abc import Iterable

BLANK = "[secret]"


class Blanks:
    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self._secrets = set(secrets)

    def add(self, secrets: Iterable[str]) -> None:
        self._secrets.update(secrets)

    def text(self, text: str) -> str:
        for secret in sorted(self._secrets, key=len, reverse=True):
            text = text.replace(secret, BLANK)
        return text
