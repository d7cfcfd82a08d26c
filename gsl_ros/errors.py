"""The one error that bad input raises."""


class InputError(ValueError):
    """Bad input. Its message names the cause, and is shown to the user without a traceback."""
