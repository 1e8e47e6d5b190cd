"""Encodings that write further events among the notes, and the register of their names."""

import dataclasses
import re
import sys
from collections.abc import Callable, Sequence

from mt3_events.base.errors import InputError
from mt3_events.notes.columns import Notes

STANDARD = ("onsets", "notes", "notes_ties")
STANDARD_TYPES = ("shift", "pitch", "velocity", "tie", "program", "drum")
_NAME = re.compile(r"[a-z][a-z0-9]*(_[a-z][a-z0-9]*)*")


@dataclasses.dataclass(frozen=True)
class EventType:
    """A type of token, with an id for each of its values.

    Attributes:
        name: That of its events.
        min_value: The lowest of its whole values.
        max_value: The highest.
        rest: If set, a value holds until the next, and this is the one before any. A segment opens
            with any other value that holds, and a value that changes nothing is left out.
        per_program: Whether it belongs to an instrument, and so follows a `program` token.

    Raises:
        InputError: The name is taken, or the values are no range that holds `rest`.
    """

    name: str
    min_value: int = 0
    max_value: int = 0
    rest: int | None = None
    per_program: bool = False

    def __post_init__(self) -> None:
        if self.name in STANDARD_TYPES:
            raise InputError(f"The notes have the event type {self.name!r}; choose another name")
        inner = self.min_value if self.rest is None else self.rest
        if not self.min_value <= inner <= self.max_value:
            raise InputError(f"{self} needs min_value <= rest <= max_value")


def _unchanged(notes: Notes) -> Notes:
    """Serves where the stored events are those to write.

    Args:
        notes: With their events.

    Returns:
        The same.
    """
    return notes


@dataclasses.dataclass(frozen=True)
class EventEncoding:
    """A standard encoding with further types of token, whose ids follow MT3's.

    Attributes:
        name: What tasks, gin and commands call it.
        event_types: The further types.
        reads: The types of a dataset's events that it needs; by default those of `event_types`.
        prepare: Takes notes with those events, and returns the notes and the events to write. Those
            have the types and the whole values of `event_types`. It may get a piece or a window.
        finish: Takes decoded notes and events, and returns them in the dataset's types and units.
            It keeps the notes in their order.
        base: The encoding of the notes: `onsets`, `notes` or `notes_ties`.

    Raises:
        InputError: A name cannot be used.
    """

    name: str
    event_types: Sequence[EventType]
    reads: Sequence[str] = ()
    prepare: Callable[[Notes], Notes] = _unchanged
    finish: Callable[[Notes], Notes] = _unchanged
    base: str = "notes_ties"

    def __post_init__(self) -> None:
        if self.name in STANDARD or not _NAME.fullmatch(self.name):
            raise InputError(f"{self.name!r} is no name for a new encoding; use words joined by _")
        if self.base not in STANDARD:
            raise InputError(f"base is {self.base!r}; choose from {', '.join(STANDARD)}")
        names = tuple(each.name for each in self.event_types)
        if not names or len(set(names)) < len(names):
            raise InputError(f"{self.name} needs event types with different names, not {names}")
        object.__setattr__(self, "event_types", tuple(self.event_types))
        object.__setattr__(self, "reads", tuple(self.reads) or names)

    @property
    def writes_as_stored(self) -> bool:
        """Whether it has no `prepare` of its own."""
        return self.prepare is _unchanged


REGISTERED: dict[str, EventEncoding] = {}
# By an encoding's name, the module that registered it.
MODULES: dict[str, str] = {}


def register_encoding(encoding: EventEncoding) -> str:
    """Makes an encoding known by its name. Call this before `tasks.register`.

    Args:
        encoding: It replaces any of that name. A run records the module that makes this call.

    Returns:
        Its name.
    """
    REGISTERED[encoding.name] = encoding
    MODULES[encoding.name] = sys._getframe(1).f_globals.get("__name__", "__main__")
    return encoding.name


def names() -> list[str]:
    """Returns the names of all the encodings."""
    return [*STANDARD, *REGISTERED]


def base_of(name: str) -> str:
    """Returns the standard encoding in which an encoding writes its notes."""
    return REGISTERED[name].base if name in REGISTERED else name
