"""The failures that a user is told about, in one line each."""


class DeriveError(Exception):
    """A failure whose message is meant for the user."""

    exit_status = 3


class InputError(DeriveError, ValueError):
    """The input is wrong, or outside what can be asked. The message names the cause and the place."""

    exit_status = 2


class Unfinished(DeriveError):
    """The input is fine, but the work could not be finished to the digits asked."""


class OutOfTime(Unfinished):
    """A piece of work used up its time limit."""
