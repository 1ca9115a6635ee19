"""The errors that a person is meant to read. Each message says what happened and what to do."""


class AutoDevError(Exception):
    """Something failed or was refused."""


class BadInput(AutoDevError):
    """The request itself is wrong, and nothing was changed."""


def explain(error: BaseException) -> str:
    """One line for the user, for any exception."""
    while isinstance(error, ExceptionGroup):
        error = error.exceptions[0]
    return str(error) if isinstance(error, AutoDevError) else f"{type(error).__name__}: {error}"
