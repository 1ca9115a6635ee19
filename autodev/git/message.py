"""A turn's summary as a commit message."""

from autodev.text import plain

_SUBJECT_WIDTH = 72
_DEFAULT = "Save a turn's work"


def commit_message(summary: str) -> bytes:
    text = plain(summary).strip() or _DEFAULT
    first_line, _, body = text.partition("\n")
    subject = first_line.rstrip()
    if len(subject) > _SUBJECT_WIDTH:
        subject, body = _shortened(subject), text
    paragraphs = subject, body.strip("\n")
    return ("\n\n".join(filter(None, paragraphs)) + "\n").encode()


def _shortened(line: str) -> str:
    """Cut between words, unless that leaves too little: Chinese has no spaces."""
    words = line[:_SUBJECT_WIDTH].rpartition(" ")[0].rstrip()
    return (words if len(words) > _SUBJECT_WIDTH // 2 else line[: _SUBJECT_WIDTH - 1]) + "…"
