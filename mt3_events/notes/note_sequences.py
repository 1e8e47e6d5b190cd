"""Converts between `Notes` and Magenta's `NoteSequence`."""

from typing import Any

import numpy as np

from mt3_events.base.errors import InputError
from mt3_events.notes.columns import COLUMNS, Notes
from mt3_events.notes.midi.messages import PEDAL
from mt3_events.notes.sustain import apply_sustain

_FIELDS = ("start_time", "end_time", "pitch", "velocity", "program", "is_drum", "instrument")


def from_note_sequence(sequence: Any, sustain: bool = True) -> Notes:
    """Returns the notes in their order, with instruments as tracks.

    Args:
        sequence: A `note_seq.NoteSequence`.
        sustain: Whether its sustain pedal lengthens the notes.
    """
    rows = [[getattr(note, field) for field in _FIELDS] for note in sequence.notes]
    notes = Notes.from_array(np.reshape(rows, (-1, len(COLUMNS))))
    moves = [move for move in sequence.control_changes if move.control_number == PEDAL]
    if not (sustain and moves):
        return notes
    times, down, track = zip(
        *((m.time, m.control_value >= 64, m.instrument) for m in moves), strict=True
    )
    return apply_sustain(notes, times, down, track)


def to_note_sequence(notes: Notes) -> Any:
    """Returns a `note_seq.NoteSequence`. Needs the `note-seq` extra."""
    sequence = sequence_type()(ticks_per_quarter=220, total_time=notes.duration)
    for row in zip(*(getattr(notes, name).tolist() for name in COLUMNS), strict=True):
        sequence.notes.add(**dict(zip(_FIELDS, row, strict=True)))
    return sequence


def sequence_type() -> Any:
    try:
        import note_seq
    except ImportError as error:
        raise InputError(f"{error}. Install it with: pip install 'mt3-events[note-seq]'") from None
    return note_seq.NoteSequence
