"""Reads notes from a table."""

import array
import math
import os
from collections.abc import Iterable, Sequence

import numpy as np

from mt3_events.base import tables
from mt3_events.base.errors import InputError
from mt3_events.notes.columns import (
    COLUMNS,
    DEFAULT_VELOCITY,
    MAX_NOTES,
    NOTE_LIMIT,
    Notes,
    with_track_per_program,
)
from mt3_events.notes.overlaps import merge_doubles

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".notes")
DRUMS = 128  # As a program.
_ONSET = "onset|start|onset_time|onsettime|start_time"
_OTHERS = (
    "offset|end|offset_time|offsettime|end_time",
    "duration",
    "pitch|note|midi_pitch|midipitch",
    "frequency|hz",
    "velocity",
    "program",
)
_BARE = ("onset", "offset", "pitch", "velocity")


def read_note_table(path: str | os.PathLike[str], bare: Sequence[str] = _BARE) -> Notes:
    """Reads onset, offset or duration, pitch or frequency, and perhaps velocity and program.

    Without a header, the columns are those in `bare`.
    """
    return from_rows(path, map(_note, tables.read_table(path, [_ONSET], _OTHERS, bare)))


def from_rows(path: str | os.PathLike[str], rows: Iterable[Sequence[float]]) -> Notes:
    """Takes rows of onset, offset, pitch, velocity and program. Pitches are rounded."""
    values = array.array("d")
    for start, end, pitch, velocity, program in rows:
        if len(values) >= MAX_NOTES * len(COLUMNS):
            raise InputError(f"{os.fspath(path)}: it is past {NOTE_LIMIT}")
        is_drum = program == DRUMS
        values.extend((start, end, pitch, velocity, 0 if is_drum else program, is_drum, 0))
    table = np.array(values).reshape(-1, len(COLUMNS))
    table[:, 2] = np.rint(table[:, 2])
    try:
        notes = Notes.from_array(table)
    except ValueError as error:
        raise InputError(f"{os.fspath(path)}: {error}") from None
    return merge_doubles(with_track_per_program(notes)).sorted()


def _note(row: tables.Row) -> tuple[float, ...]:
    start = row.number("onset")
    end = (
        start + row.number("duration")
        if row["duration"] and not row["offset"]
        else row.number("offset")
    )
    if row["frequency"] and not row["pitch"]:
        if not (hertz := row.number("frequency")) > 0:
            raise row.error(f"the frequency is {hertz}")
        pitch = 69 + 12 * math.log2(hertz) - 12 * math.log2(440)
    else:
        pitch = row.number("pitch")
    # Such a pitch is below hearing, and is what a duration in that column looks like.
    is_seconds = bool(row["pitch"]) and pitch < 12 and not pitch.is_integer()
    if is_seconds or end < start or not -0.5 < pitch < 127.5:
        raise row.error(
            f"onset {start}, offset {end} and MIDI pitch {pitch} are no note. For durations or "
            "hertz, name the columns in a header, such as onset,frequency,duration"
        )
    return start, end, pitch, row.number("velocity", DEFAULT_VELOCITY), row.number("program", 0)
