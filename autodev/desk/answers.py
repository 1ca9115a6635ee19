"""Checks that an answer fits its wait, and turns it into the text that is recorded."""

import re
from typing import Literal

from autodev.desk.waits import Form, State, Wait
from autodev.errors import AlreadyAnswered, AutoDevError, BadInput
from autodev.text import one_line

Verb = Literal["answer", "choose", "done", "decline", "secret", "approve", "deny"]

_VERBS: dict[Form, tuple[Verb, ...]] = {
    "text": ("answer", "decline"),
    "choice": ("choose", "answer", "decline"),
    "consent": ("answer", "choose", "done", "decline"),
    "action": ("done", "answer", "decline"),
    "secret": ("secret", "decline"),
    "approval": ("approve", "deny"),
}
_CONSENT = {"yes": "yes", "y": "yes", "no": "no", "n": "no"}


def read_answer(wait: Wait, verb: Verb, text: str) -> tuple[State, str | None]:
    """The wait's new state and its answer. No error repeats `text`, which may be a secret."""
    if not wait.unanswered:
        first = f": {one_line(wait.answer)}" if wait.answer else "."
        raise AlreadyAnswered(f"{wait.id} was already {wait.state}{first}")
    if verb not in _VERBS[wait.form]:
        raise BadInput(f"{wait.id} is a {wait.kind}, which `{verb}` does not answer. {wait.todo}")
    text = text.strip()
    if verb in ("decline", "deny"):
        return "declined", text or None
    if verb in ("answer", "choose", "secret") and not text:
        raise BadInput(f"The answer to {wait.id} is empty. {wait.todo}")
    if wait.form == "consent":
        if (consent := "yes" if verb == "done" else _CONSENT.get(text.lower())) is None:
            raise BadInput(f"{wait.id} takes only yes or no. {wait.todo}")
        return "answered", consent
    if verb == "choose":
        return "answered", _chosen(wait, text)
    if verb == "secret":
        return "answered", f"{wait.key} is set in {wait.destination}."
    return "answered", text or {"done": "done", "approve": "approved"}[verb]


def read_decision(wait: Wait, text: str, *, away: bool) -> str | None:
    """Like `read_answer`, for a tower. It raises if only the user may answer."""
    if wait.only_for_the_user:
        raise AutoDevError(f"{wait.id} is a {wait.kind}, which only the user can answer.")
    if not away or wait.state == "open":
        raise AutoDevError(f"The user is here, and will answer {wait.id}.")
    return read_answer(wait, "choose" if wait.options else "answer", text)[1]


def _chosen(wait: Wait, text: str) -> str:
    # An option's text takes priority over its position, since the text may itself be a number.
    by_name = {str(number): option for number, option in enumerate(wait.options, 1)}
    by_name |= {option.casefold(): option for option in wait.options}
    several = wait.multi_select and text.casefold() not in by_name
    names = re.split(r"\s*,\s*", text.casefold()) if several else [text.casefold()]
    if not all(name in by_name for name in names):
        listed = ", ".join(f"{n} ({one_line(o, 40)})" for n, o in enumerate(wait.options, 1))
        raise BadInput(f"That is not an option of {wait.id}; choose from {listed}.")
    return ", ".join(dict.fromkeys(by_name[name] for name in names))
