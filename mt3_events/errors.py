"""The exception for faults that the user can put right."""


class InputError(ValueError):
    """A file, folder or option that cannot be used. The message names it and gives the cause."""
