"""`Notes`: a piece as columns of arrays."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

DEFAULT_VELOCITY = 100
MAX_SECONDS = 6 * 3600
LENGTH_LIMIT = f"the length limit of {MAX_SECONDS // 3600} hours"
MAX_NOTES = 1_000_000
NOTE_LIMIT = f"the limit of {MAX_NOTES:,} notes"
_LATEST = MAX_SECONDS + 1  # A decoded note may start at the limit.
COLUMNS = ("start", "end", "pitch", "velocity", "program", "is_drum", "track")


class Notes:
    """The notes of a piece: seven read-only arrays of one length, in any order.

    Args:
        start: Onsets in seconds, from 0.
        end: Offsets in seconds, none before its onset.
        pitch: MIDI note numbers, 0 to 127.
        velocity: 1 to 127. Like the columns after it, it may be one value for all notes.
        program: General MIDI programs, 0 to 127.
        is_drum: Whether each note is a drum hit.
        track: The part that each note belongs to. Tokens do not carry it.
    """

    def __init__(
        self,
        start: ArrayLike,
        end: ArrayLike,
        pitch: ArrayLike,
        velocity: ArrayLike | None = None,
        program: ArrayLike | None = None,
        is_drum: ArrayLike | None = None,
        track: ArrayLike | None = None,
    ) -> None:
        size = np.size(start)
        velocity = DEFAULT_VELOCITY if velocity is None else velocity
        self.start = _column("start", start, size, np.float64, 0, _LATEST)
        self.end = _column("end", end, size, np.float64, 0, _LATEST)
        self.pitch = _column("pitch", pitch, size, np.int32, 0, 127)
        self.velocity = _column("velocity", velocity, size, np.int32, 1, 127)
        self.program = _column("program", program, size, np.int32, 0, 127)
        self.is_drum = _column("is_drum", is_drum, size, np.bool_, 0, 1)
        self.track = _column("track", track, size, np.int32, 0, 2**31 - 1)
        if (backwards := self.end < self.start).any():
            at = backwards.argmax()
            raise ValueError(
                f"Note {at} ends at {self.end[at]} s, before its start at {self.start[at]} s"
            )

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, rows: Any) -> "Notes":
        """Selects notes by slice, mask or indices."""
        return Notes(*(getattr(self, name)[rows] for name in COLUMNS))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Notes) and np.array_equal(self.to_array(), other.to_array())

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self)} notes, {self.duration:.2f} s>"

    @property
    def duration(self) -> float:
        """The last offset, in seconds."""
        return float(self.end.max(initial=0))

    def replace(self, **columns: ArrayLike) -> "Notes":
        """Returns a copy with other values in the named columns."""
        return Notes(**{name: getattr(self, name) for name in COLUMNS} | columns)

    def sorted(self) -> "Notes":
        """Returns the notes by onset, then pitch, program and offset."""
        return self[np.lexsort((self.end, self.program, self.is_drum, self.pitch, self.start))]

    def to_array(self) -> np.ndarray:
        """Returns float64 [notes, 7], with the columns in the order of the constructor."""
        return np.stack([getattr(self, name) for name in COLUMNS], axis=1, dtype=np.float64)

    @staticmethod
    def from_array(array: ArrayLike) -> "Notes":
        """The inverse of `to_array`."""
        array = np.asarray(array)
        if array.ndim != 2 or array.shape[1] != len(COLUMNS):
            raise ValueError(f"Expected shape [notes, {len(COLUMNS)}], not {list(array.shape)}")
        return Notes(*array.T)


def with_track_per_program(notes: Notes) -> Notes:
    """Gives each program, and the drums, a track."""
    _, track = np.unique(notes.is_drum * 128 + notes.program, return_inverse=True)
    return notes.replace(track=track)


def _column(
    name: str, values: ArrayLike | None, size: int, dtype: type, low: int, high: int
) -> np.ndarray:
    given = np.asarray(0 if values is None else values)
    if given.dtype.kind not in "biuf":
        raise ValueError(f"{name} must hold numbers, not {given.dtype}")
    if given.ndim == 0:
        given = np.full(size, given)
    if given.shape != (size,):
        raise ValueError(f"{name} has shape {given.shape}; expected ({size},), one value a note")
    valid = (given >= low) & (given <= high)
    whole = dtype is not np.float64
    if whole and given.dtype.kind == "f":
        valid &= given == np.floor(given)
    if not valid.all():
        at = valid.argmin()
        kind = "a whole number" if whole else "a time in seconds"
        raise ValueError(f"{name}[{at}] is {given[at]}; expected {kind} from {low} to {high}")
    column: np.ndarray = given.astype(dtype)
    column.flags.writeable = False
    return column
