"""The exception for faults that the user can put right, and the checks that raise it."""

import numbers


class InputError(ValueError):
    """A file, folder or option that cannot be used. The message names it and gives the cause."""

    def __init__(self, *args: object) -> None:
        super().__init__(*args)
        # gin adds its bindings to `str(error)`, and leaves attributes alone.
        self.message = str(self)


def check_count(name: str, value: object) -> None:
    """Raises InputError unless the option `name` is a whole number from 1."""
    if not isinstance(value, numbers.Integral) or int(value) < 1:
        raise InputError(f"{name} must be a positive integer, not {value!r}")


def check_version(stored: object, known: int, subject: object = "it") -> None:
    """Raises InputError unless stored data has the format version that this release reads."""
    if stored != known:
        raise InputError(f"{subject} has format version {stored}; upgrade mt3_events to read it")


def printable(text: object) -> str:
    """Escapes line breaks, terminal codes and undecodable bytes, which file names may hold."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in str(text))
