"""The errors that a person is meant to read. Each message says what happened and what to do."""


class AutoDevError(Exception):
    """Something failed or was refused."""


class BadInput(AutoDevError):
    """The request itself is wrong, and nothing was changed."""


class NotFound(BadInput):
    """No run, wait, checkpoint or memory entry has that id."""


class NoRunYet(AutoDevError):
    """The project has no run."""


class ProjectBusy(AutoDevError):
    """Another run of the project is unfinished."""


class RunIsOver(AutoDevError):
    """The run has completed or stopped."""


class CapReached(AutoDevError):
    """The run cannot resume until a cap is raised."""


class AlreadyAnswered(AutoDevError):
    """The wait was answered, declined or withdrawn before."""


class HomeInUse(AutoDevError):
    """Another host owns the home."""


class HostUnavailable(AutoDevError):
    """No host runs in the home, or the connection to it was lost."""


class StoreError(AutoDevError):
    """The store could not be read or written. What it held is unchanged."""


class MergeConflict(AutoDevError):
    """The run's work conflicts with the user's, and nothing was changed."""


def explain(error: BaseException) -> str:
    """One line for the user, for any exception."""
    while isinstance(error, ExceptionGroup):
        error = error.exceptions[0]
    return str(error) if isinstance(error, AutoDevError) else f"{type(error).__name__}: {error}"
