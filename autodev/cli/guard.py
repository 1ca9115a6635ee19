"""Keeps an agent from running the user's commands by mistake."""

import os

from autodev.errors import AutoDevError


def in_a_turn() -> bool:
    return bool(os.environ.get("AUTODEV_TOKEN"))


def only_the_user() -> None:
    if in_a_turn():
        raise AutoDevError(
            "Only the user can run this command; from inside a turn, use `autodev tool`."
        )
