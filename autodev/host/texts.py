"""Refusing a goal, a message or an instruction that is empty or too long."""

from autodev.errors import BadInput


def check_text(what: str, text: str, limit: int) -> None:
    if not isinstance(text, str) or not text.strip():
        raise BadInput(f"The {what} is empty, or is not text; say what you want done.")
    if len(text) > limit:
        raise BadInput(
            f"The {what} has {len(text):,} characters, and the most is {limit:,}; "
            "put the detail in a file of the project, and point to it."
        )
