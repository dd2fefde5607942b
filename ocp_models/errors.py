"""The error that a user can put right."""


class InputError(ValueError):
    """Data or settings that can't be used. The message is shown to the user: name the cause and the fix."""
