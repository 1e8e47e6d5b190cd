"""Reads notes from a table, such as a CSV file with a note on each line."""

import array
import math
import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from mt3_events.base import tables
from mt3_events.base.errors import InputError
from mt3_events.notes.columns import (
    COLUMNS,
    DEFAULT_VELOCITY,
    MAX_NOTES,
    NOTE_LIMIT,
    NUM_PITCHES,
    Notes,
    with_track_per_program,
)
from mt3_events.notes.overlaps import merge_doubles

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".notes")
DRUMS = 128  # The program that marks a drum hit in a table.

# Each column's name, with the other names that a header may use behind `|`.
_REQUIRED_COLUMNS = ("onset|start|onset_time|onsettime|start_time",)
_OPTIONAL_COLUMNS = (
    "offset|end|offset_time|offsettime|end_time",
    "duration",
    "pitch|note|midi_pitch|midipitch",
    "frequency|hz",
    "velocity",
    "program",
)
_COLUMNS_WITHOUT_HEADER = ("onset", "offset", "pitch", "velocity")

_A4_PITCH = 69
_A4_HERTZ = 440
_LOWEST_AUDIBLE_PITCH = 12


class _TableNote(NamedTuple):
    start: float
    end: float
    pitch: float
    velocity: float
    program: float


def read_note_table(
    path: str | os.PathLike[str], bare: Sequence[str] = _COLUMNS_WITHOUT_HEADER
) -> Notes:
    """Reads a table with a note in each row.

    Args:
        path: A table with the columns onset, offset or duration (in seconds), and pitch or
            frequency (in hertz). It may also have velocity and program.
        bare: The columns of a file that has no header.

    Returns:
        The notes, sorted by onset, with a track for each program.

    Raises:
        InputError: The file cannot be read, or a row is not a note.
    """
    table_rows = tables.read_table(path, _REQUIRED_COLUMNS, _OPTIONAL_COLUMNS, bare)
    return from_rows(path, map(_note_in, table_rows))


def from_rows(path: str | os.PathLike[str], rows: Iterable[Sequence[float]]) -> Notes:
    """Makes notes from the rows of a label file. A note that is written twice is read once.

    Args:
        path: The file, which errors name.
        rows: For each note: onset and offset in seconds, MIDI pitch, velocity and program. The
            pitch is rounded, and the program `DRUMS` marks a drum hit.

    Returns:
        The notes, sorted by onset, with a track for each program.

    Raises:
        InputError: A value is outside its range, or there are too many notes.
    """
    values = array.array("d")  # Far smaller than a list of a million tuples.
    for start, end, pitch, velocity, program in rows:
        if len(values) >= MAX_NOTES * len(COLUMNS):
            raise InputError(f"{os.fspath(path)}: it is past {NOTE_LIMIT}")
        is_drum = program == DRUMS
        if is_drum:
            program = 0
        track = 0
        values.extend((start, end, pitch, velocity, program, is_drum, track))

    table = np.array(values).reshape(-1, len(COLUMNS))
    pitch_column = COLUMNS.index("pitch")
    table[:, pitch_column] = np.rint(table[:, pitch_column])
    try:
        notes = Notes.from_array(table)
    except ValueError as error:
        raise InputError(f"{os.fspath(path)}: {error}") from None
    return merge_doubles(with_track_per_program(notes)).sorted()


def _note_in(row: tables.Row) -> _TableNote:
    """Reads one row. Raises InputError if its columns seem to mean something else."""
    start = row.number("onset")
    if row["duration"] and not row["offset"]:
        end = start + row.number("duration")
    else:
        end = row.number("offset")
    pitch = _pitch_in(row)

    # A small fraction in the pitch column is most likely a duration.
    looks_like_seconds = (
        bool(row["pitch"]) and pitch < _LOWEST_AUDIBLE_PITCH and not pitch.is_integer()
    )
    rounds_to_midi_pitch = -0.5 < pitch < NUM_PITCHES - 0.5
    if looks_like_seconds or end < start or not rounds_to_midi_pitch:
        raise row.error(
            f"onset {start}, offset {end} and MIDI pitch {pitch} are no note. For durations or "
            "hertz, name the columns in a header, such as onset,frequency,duration"
        )
    velocity = row.number("velocity", DEFAULT_VELOCITY)
    program = row.number("program", 0)
    return _TableNote(start, end, pitch, velocity, program)


def _pitch_in(row: tables.Row) -> float:
    """Returns a row's unrounded MIDI pitch, from its frequency if it has no pitch."""
    if row["pitch"] or not row["frequency"]:
        return row.number("pitch")
    hertz = row.number("frequency")
    if not hertz > 0:  # This form also refuses NaN.
        raise row.error(f"the frequency is {hertz}")
    return _A4_PITCH + 12 * math.log2(hertz) - 12 * math.log2(_A4_HERTZ)
