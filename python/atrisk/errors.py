"""What atrisk raises and warns with."""


class AtriskError(Exception):
    """A problem that the user can fix. The message names the cause and the remedy."""


class AtriskWarning(UserWarning):
    """Something to know about a result that is still given."""


class CheckFailed(AtriskError):
    """A check stopped the work. A command then exits 1."""
