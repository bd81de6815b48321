"""The exceptions that users are meant to see."""


class ScreenError(ValueError):
    """Something that a user gave cannot be used. The message says why, and what to do."""


class WrongCall(ScreenError):
    """The arguments could not work with any input, so a command exits with 2."""
