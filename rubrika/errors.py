"""The errors that users see. They live in the lowest package so that every other one can raise them."""


class RubrikaError(Exception):
    """A failure whose one-line message names the cause and what to do about it."""


class UsageError(RubrikaError, ValueError):
    """An option or argument that cannot be right, whatever the store holds."""
