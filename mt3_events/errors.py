"""The exception for faults that the user can put right."""


class InputError(ValueError):
    """A file, folder or option that cannot be used. The message names it and gives the cause."""


def printable(text: object) -> str:
    """Escapes line breaks, terminal codes and undecodable bytes, which file names may hold."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text))
