"""`Notes`: a piece as columns of arrays."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mt3_events.notes.events import NO_EVENTS, Events

NUM_PITCHES = 128
NUM_PROGRAMS = 128
MAX_VELOCITY = 127
DEFAULT_VELOCITY = 100
COLUMNS = ("start", "end", "pitch", "velocity", "program", "is_drum", "track")

MAX_SECONDS = 6 * 3600
LENGTH_LIMIT = f"the length limit of {MAX_SECONDS // 3600} hours"
MAX_NOTES = 1_000_000
NOTE_LIMIT = f"the limit of {MAX_NOTES:,} notes"
# A decoded note may start at the length limit, so a time may lie a little past it.
LATEST_TIME = MAX_SECONDS + 1
_MAX_TRACK = 2**31 - 1


class Notes:
    """The notes of a piece, as seven read-only arrays of shape [notes].

    Each argument is copied into an attribute of the same name. Times are float64, `is_drum` is
    bool, and the rest are int32. The notes may be in any order, and a column may be given as one
    value for all of them. Indexing with a slice, a mask or indices gives a new `Notes`.

    Args:
        start: Onsets in seconds, from 0 to six hours.
        end: Offsets in seconds. None may be before its onset.
        pitch: MIDI note numbers, 0 to 127.
        velocity: MIDI velocities, 1 to 127. The default is 100.
        program: General MIDI programs, 0 to 127. The default is 0, the piano.
        is_drum: Whether each note is a drum hit. By default none is.
        track: The number of the part that each note belongs to, by default 0. Tokens do not
            carry it.
        events: What else happens, such as pedals. Equality and `to_array` leave them out.

    Raises:
        ValueError: A column has the wrong length or a value outside its range, or a note ends
            before it starts.

    Example:
        >>> import mt3_events as me
        >>> notes = me.Notes(start=[0.0, 0.5], end=[0.5, 2.0], pitch=[60, 64], program=40)
        >>> notes
        <Notes: 2 notes, 2.00 s>
        >>> notes[notes.pitch > 60].start.tolist()
        [0.5]
        >>> notes.replace(pitch=notes.pitch + 12).pitch.tolist()
        [72, 76]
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
        events: Events = NO_EVENTS,
    ) -> None:
        size = np.size(start)
        if velocity is None:
            velocity = DEFAULT_VELOCITY
        self.start = _checked_column("start", start, size, np.float64, 0, LATEST_TIME)
        self.end = _checked_column("end", end, size, np.float64, 0, LATEST_TIME)
        self.pitch = _checked_column("pitch", pitch, size, np.int32, 0, NUM_PITCHES - 1)
        self.velocity = _checked_column("velocity", velocity, size, np.int32, 1, MAX_VELOCITY)
        self.program = _checked_column("program", program, size, np.int32, 0, NUM_PROGRAMS - 1)
        self.is_drum = _checked_column("is_drum", is_drum, size, np.bool_, 0, 1)
        self.track = _checked_column("track", track, size, np.int32, 0, _MAX_TRACK)

        self.events = events
        is_backwards = self.end < self.start
        if is_backwards.any():
            note = is_backwards.argmax()
            raise ValueError(
                f"Note {note} ends at {self.end[note]} s, before its start at {self.start[note]} s"
            )

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, selection: Any) -> "Notes":
        """Selects notes by slice, mask or indices."""
        return Notes(
            **{name: getattr(self, name)[selection] for name in COLUMNS}, events=self.events
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Notes) and np.array_equal(self.to_array(), other.to_array())

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self)} notes, {self.duration:.2f} s>"

    @property
    def duration(self) -> float:
        """The time of the last offset, in seconds. It is 0 if there are no notes."""
        return float(self.end.max(initial=0))

    def replace(self, **columns: Any) -> "Notes":
        """Copies the notes, with other values in some of the columns.

        Args:
            **columns: The new values by the column's name, such as `program=0`. Each has the shape
                [notes], or is one value for all notes. The `events` are kept unless `start` or
                `pitch` changes; then give those too, moved likewise.

        Returns:
            The copy. These notes stay as they are.

        Raises:
            ValueError: A new column has the wrong length or a value outside its range, or makes a
                note end before it starts.
        """
        present_columns = {name: getattr(self, name) for name in COLUMNS}
        events = NO_EVENTS if columns.keys() & {"start", "pitch"} else self.events
        fields: dict[str, Any] = present_columns | {"events": events} | columns
        return Notes(**fields)

    def sorted(self) -> "Notes":
        """Sorts the notes by onset.

        Returns:
            A sorted copy. Notes with one onset are ordered by pitch, then with drums last, then by
            program, then by offset.
        """
        return self[np.lexsort((self.end, self.program, self.is_drum, self.pitch, self.start))]

    def to_array(self) -> np.ndarray:
        """Puts the columns side by side in one array.

        Returns:
            float64 [notes, 7]: start, end, pitch, velocity, program, is_drum and track.
        """
        return np.stack([getattr(self, name) for name in COLUMNS], axis=1, dtype=np.float64)

    @staticmethod
    def from_array(array: ArrayLike) -> "Notes":
        """Makes notes from one array, such as `to_array` returns.

        Args:
            array: [notes, 7]: start and end in seconds, pitch, velocity, program, is_drum and
                track.

        Returns:
            A note for each row, in the same order.

        Raises:
            ValueError: The shape is wrong, a value is outside its column's range, or a note ends
                before it starts.
        """
        array = np.asarray(array)
        if array.ndim != 2 or array.shape[1] != len(COLUMNS):
            raise ValueError(f"Expected shape [notes, {len(COLUMNS)}], not {list(array.shape)}")
        return Notes(*array.T)


def instrument_numbers(notes: Notes) -> np.ndarray:
    """Returns each note's program, plus 128 for a drum hit, so that kits come after programs."""
    return np.where(notes.is_drum, notes.program + NUM_PROGRAMS, notes.program)


def with_track_per_program(notes: Notes) -> Notes:
    """Gives each program a track of its own, and then each drum kit."""
    _, track = np.unique(instrument_numbers(notes), return_inverse=True)
    return notes.replace(track=track)


def _checked_column(
    name: str, values: ArrayLike | None, size: int, dtype: type, low: int, high: int
) -> np.ndarray:
    """Returns a read-only copy of `values`, which must lie from `low` to `high`. None means 0."""
    array = np.asarray(0 if values is None else values)
    if array.dtype.kind not in "biuf":  # Bool, signed, unsigned or float.
        raise ValueError(f"{name} must hold numbers, not {array.dtype}")
    if array.ndim == 0:
        array = np.full(size, array)
    if array.shape != (size,):
        raise ValueError(f"{name} has shape {array.shape}; expected ({size},), one value a note")

    is_valid = (array >= low) & (array <= high)
    must_be_whole = dtype is not np.float64
    if must_be_whole and array.dtype.kind == "f":
        is_valid &= array == np.floor(array)
    if not is_valid.all():
        note = is_valid.argmin()
        expected = "a whole number" if must_be_whole else "a time in seconds"
        raise ValueError(
            f"{name}[{note}] is {array[note]}; expected {expected} from {low} to {high}"
        )

    column: np.ndarray = array.astype(dtype)
    column.flags.writeable = False
    return column
