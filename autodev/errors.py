"""The errors that a person is meant to read. Each message says what happened and what to do."""


class AutoDevError(Exception):
    """Something failed or was refused."""


class BadInput(AutoDevError):
    """The request itself is wrong, and nothing was changed."""


class MergeConflict(AutoDevError):
    """The run's work conflicts with the user's, and nothing was changed."""
