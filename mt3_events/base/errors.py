"""The exception for faults that the user can put right, and the checks that raise it."""

import numbers


class InputError(ValueError):
    """A file, folder or option that cannot be used. The message names it and gives the cause."""

    def __init__(self, *args: object) -> None:
        super().__init__(*args)
        # gin adds its bindings to `str(error)`, and leaves attributes alone.
        self.message = str(self)


def check_count(name: str, value: object) -> None:
    if not isinstance(value, numbers.Integral) or int(value) < 1:
        raise InputError(f"{name} must be a positive integer, not {value!r}")


def check_version(found: object, known: int, subject: object = "it") -> None:
    if found != known:
        raise InputError(f"{subject} has format version {found}; upgrade mt3_events to read it")


def printable(text: object) -> str:
    """Escapes line breaks, terminal codes and undecodable bytes, which file names may hold."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text))
