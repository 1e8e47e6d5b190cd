"""Converts between `Notes` and Magenta's `NoteSequence`."""

from typing import Any

import numpy as np

from mt3_events.base.errors import InputError
from mt3_events.notes.columns import COLUMNS, Notes
from mt3_events.notes.sustain import PEDAL_CONTROL, PEDAL_DOWN, apply_sustain

# The fields of a `NoteSequence.Note`, in the order of `COLUMNS`.
_FIELDS = ("start_time", "end_time", "pitch", "velocity", "program", "is_drum", "instrument")
_TICKS_PER_QUARTER = 220  # note_seq's standard resolution.


def from_note_sequence(sequence: Any, sustain: bool = True) -> Notes:
    """Converts a `note_seq.NoteSequence` to `Notes`.

    Args:
        sequence: A `note_seq.NoteSequence`, with times in seconds.
        sustain: Whether its sustain pedal (control change 64) lengthens the notes.

    Returns:
        The notes in the sequence's order. A note's `instrument` becomes its track.

    Raises:
        ValueError: A note has a value that `Notes` cannot hold, such as a velocity of 0.
    """
    values = [[getattr(note, field) for field in _FIELDS] for note in sequence.notes]
    notes = Notes.from_array(np.reshape(values, (-1, len(COLUMNS))))
    pedal_moves = [
        change for change in sequence.control_changes if change.control_number == PEDAL_CONTROL
    ]
    if not sustain or not pedal_moves:
        return notes
    return apply_sustain(
        notes,
        times=[move.time for move in pedal_moves],
        down=[move.control_value >= PEDAL_DOWN for move in pedal_moves],
        track=[move.instrument for move in pedal_moves],
    )


def to_note_sequence(notes: Notes) -> Any:
    """Converts `Notes` to a `note_seq.NoteSequence`. Needs the `note-seq` extra.

    Args:
        notes: The notes to convert.

    Returns:
        A `note_seq.NoteSequence` with the notes in the same order, and times in seconds. A note's
        track becomes its `instrument`.

    Raises:
        InputError: note_seq is not installed.
    """
    sequence = sequence_type()(ticks_per_quarter=_TICKS_PER_QUARTER, total_time=notes.duration)
    columns = [getattr(notes, name).tolist() for name in COLUMNS]
    for values in zip(*columns, strict=True):
        sequence.notes.add(**dict(zip(_FIELDS, values, strict=True)))
    return sequence


def sequence_type() -> Any:
    """Returns the class `note_seq.NoteSequence`. Raises InputError if it is not installed."""
    try:
        import note_seq
    except ImportError as error:
        raise InputError(f"{error}. Install it with: pip install note-seq") from None
    return note_seq.NoteSequence
