"""Reads notes from a table, such as a CSV file with a note on each line."""

import array
import os
import re
from collections.abc import Iterable, Sequence

import numpy as np

from mt3_events.base import remarks
from mt3_events.base.errors import InputError
from mt3_events.files.table_lines import number_in
from mt3_events.files.tables import Row
from mt3_events.notes.columns import (
    COLUMNS,
    DEFAULT_VELOCITY,
    LATEST_TIME,
    LENGTH_LIMIT,
    MAX_NOTES,
    MAX_VELOCITY,
    NOTE_LIMIT,
    NUM_PITCHES,
    NUM_PROGRAMS,
    Notes,
    with_track_per_program,
)
from mt3_events.notes.drum_names import DrumNames, UnknownDrums
from mt3_events.notes.instrument_names import DRUMS, program_named
from mt3_events.notes.overlaps import merge_doubles
from mt3_events.notes.pitch_names import pitch_at, pitch_in
from mt3_events.notes.table_columns import REMEDY, NoteTable, open_note_table
from mt3_events.notes.table_titles import UNITS_HINT

_LOWEST_AUDIBLE_PITCH = 12
_HIT_SECONDS = 0.01  # The length of a note that has no offset, as in MT3.
_TRUTHS = {"true": 1, "yes": 1, "false": 0, "no": 0, "": 0}
_GROUPED_DIGITS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


def read_note_table(
    path: str | os.PathLike[str],
    columns: str | None = None,
    *,
    bare: str | None = None,
    all_drums: bool = False,
    drum_names: str | None = None,
) -> Notes:
    """Reads a table with a note in each row.

    Args:
        path: A table with the columns onset, offset or duration (in seconds), and pitch or
            frequency (in hertz). It may also have velocity, program and is_drum.
        columns: Its columns in order, such as `onset,_,pitch`, whatever a header says.
        bare: The same, but only for a file with no header that names them. By default these are
            onset, offset, pitch and velocity.
        all_drums: Whether every note is known to be a drum hit, and so needs no offset.
        drum_names: The pitches of the names in its pitch column, such as `KD=35,SD=38`.

    Returns:
        The notes, sorted by onset, with a track for each program.

    Raises:
        InputError: The file cannot be read, its columns cannot be told, or a row is not a note.
    """
    drums = DrumNames(drum_names)
    table = open_note_table(path, columns, bare, drums)
    reader = _RowReader(table, all_drums, drums)
    rows = table.table.rows({column.name: position for position, column in table.columns.items()})
    try:
        notes = from_rows(path, filter(None, map(reader.note_in, rows)))
    except UnknownDrums as error:
        error.names.update(filter(None, map(reader.unknown_drum, rows)))  # Those further on.
        raise
    if len(notes) == 0:
        remarks.warn(path, "it holds no notes")
    if table.unused:
        remarks.warn(path, f"these columns are not used: {', '.join(table.unused)[:200]}")
    for warning in sorted(reader.warnings):
        remarks.warn(path, warning)
    return notes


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


class _RowReader:
    """Reads the rows of one table, and raises InputError at one that seems to mean something else.

    Attributes:
        warnings: What there is to say about the rows so far.
    """

    def __init__(self, table: NoteTable, all_drums: bool, drums: DrumNames) -> None:
        self.warnings: set[str] = set()
        self._table = table
        self._all_drums = all_drums
        self._divisors = {column.name: column.divisor for column in table.columns.values()}
        self._in_samples = {column.name for column in table.columns.values() if column.in_samples}
        self._first_program = sum(column.first for column in table.columns.values())
        self._drums = drums
        # Some drums are named like pitches, as c1 or 2 may be. They are drums only among drums.
        pitches = table.sample("pitch")
        names_drums = any(cell in drums and pitch_in(cell) is None for cell in pitches)
        has_only_hits = not self._divisors.keys() & {"offset", "duration"}
        has_instruments = bool(self._divisors.keys() & {"program", "is_drum"})
        self._may_be_kit = all_drums or (not has_instruments and (names_drums or has_only_hits))
        self._has_only_drum_names = names_drums and self._may_be_kit
        velocities = {number_in(cell) or 0 for cell in table.sample("velocity")}
        self._velocities_are_shares = 0 < max(velocities, default=0) <= 1
        if self._velocities_are_shares and velocities <= {0, 1}:
            self.warnings.add("its velocities are read as running from 0 to 1, so 1 is the loudest")

    def note_in(self, row: Row) -> tuple[float, ...] | None:
        """Returns a row's note as `from_rows` takes it, or None for a drum that is left out."""
        program = self._program(row)
        pitch: float | None
        if self._names_drum(row, program):
            program = DRUMS
            pitch = self._drums.pitch(row["pitch"])
        else:
            pitch = self._pitch(row)
        start = self._seconds(row, "onset")
        end = self._end(row, start, is_drum=program == DRUMS)
        if not 0 <= start <= end:
            raise row.error(f"onset {start} and offset {end} are no note. {REMEDY}")
        if end > LATEST_TIME:
            raise row.error(f"{end} s is past {LENGTH_LIMIT}. {UNITS_HINT}")
        return None if pitch is None else (start, end, pitch, self._velocity(row), program)

    def unknown_drum(self, row: Row) -> str | None:
        """Returns a row's pitch, if that is a word which names no pitch and no known drum."""
        name = row["pitch"]
        is_word = any(map(str.isalpha, name)) and pitch_in(name) is None
        return name if is_word and name not in self._drums else None

    def _names_drum(self, row: Row, program: float) -> bool:
        if row["pitch"] not in self._drums:
            return False
        return self._may_be_kit or program == DRUMS or pitch_in(row["pitch"]) is None

    def _seconds(self, row: Row, name: str) -> float:
        number = number_in(row[name])
        if number is None:
            raise row.error(f"{name} is {row[name]!r}; expected a number. {REMEDY}")
        if name in self._in_samples and _GROUPED_DIGITS.fullmatch(row[name]):
            raise row.error(f"{name} is {row[name]}; write samples with no mark between thousands")
        return number / self._divisors[name]

    def _end(self, row: Row, start: float, is_drum: bool) -> float:
        if row["offset"]:
            return self._seconds(row, "offset")
        if row["duration"]:
            return start + self._seconds(row, "duration")
        if not is_drum:
            # A column with an unknown title may be the offset.
            if self._table.unused or self._divisors.keys() & {"offset", "duration"}:
                raise row.error(f"it has no offset or duration, and is no drum hit. {REMEDY}")
            self.warnings.add(
                "it has no offsets, so its notes last 10 ms. If they are drums, say so with a "
                "column is_drum or the program 128"
            )
        return start + _HIT_SECONDS

    def _pitch(self, row: Row) -> float:
        """Returns a row's unrounded MIDI pitch, from its frequency if it has no pitch."""
        if "frequency" in self._divisors and not row["pitch"]:
            hertz = row.number("frequency")
            if not hertz > 0 or not _rounds_to_midi_pitch(pitch_at(hertz)):
                raise row.error(f"no MIDI pitch has the frequency {hertz}. {REMEDY}")
            return pitch_at(hertz)

        pitch = pitch_in(row["pitch"])
        is_unknown_drum = self._has_only_drum_names and number_in(row["pitch"]) is None
        if pitch is None or is_unknown_drum:
            raise _unknown_name(row, among_drums=self._has_only_drum_names)
        is_fraction = not pitch.is_integer()
        is_doubtful = is_fraction and (self._table.is_assumed or pitch < _LOWEST_AUDIBLE_PITCH)
        if is_doubtful or not _rounds_to_midi_pitch(pitch):
            raise row.error(
                f"{row['pitch']} is read as a MIDI pitch, but may be hertz or seconds. {REMEDY}"
            )
        if is_fraction:
            self.warnings.add("its pitches are rounded. If they are hertz, name them frequency")
        return pitch

    def _velocity(self, row: Row) -> float:
        if not row["velocity"]:
            return DEFAULT_VELOCITY
        velocity = row.number("velocity")
        if self._velocities_are_shares:
            if 0 <= velocity <= 1:
                return max(1, round(velocity * MAX_VELOCITY))
        elif velocity.is_integer() and 1 <= velocity <= MAX_VELOCITY:
            return velocity
        raise row.error(
            f"velocity is {row['velocity']}; expected whole numbers from 1 to {MAX_VELOCITY}, or "
            f"only numbers from 0 to 1. {REMEDY}"
        )

    def _program(self, row: Row) -> float:
        flag = row["is_drum"].casefold()
        is_drum = _TRUTHS[flag] if flag in _TRUTHS else number_in(flag)
        if is_drum not in (0, 1):
            raise row.error(f"is_drum is {row['is_drum']!r}; expected true, false, 1 or 0")
        if is_drum or self._all_drums:
            return DRUMS
        if not row["program"]:
            return 0
        program = number_in(row["program"])
        if program is None:
            named = program_named(row["program"])
            if named is None:
                raise row.error(
                    f"the instrument {row['program']!r} is unknown. Give its General MIDI name or "
                    "number, or ignore the column with the option columns"
                )
            return named
        if self._first_program:
            if program not in range(1, NUM_PROGRAMS + 1):
                raise row.error(f"the program is {row['program']}; counted from 1, it is 1 to 128")
            return program - 1
        if not program.is_integer() or not 0 <= program <= DRUMS:
            raise row.error(f"the program is {row['program']}; use 0 to 127, or 128 for drums")
        return program


def _unknown_name(row: Row, among_drums: bool) -> InputError:
    name = row["pitch"]
    expected = "a known drum" if among_drums else "a MIDI number or a name like C4"
    cause = f"pitch is {name!r}; expected {expected}"
    if not any(map(str.isalpha, name)):
        return row.error(cause)
    error = row.error(
        f"{cause}. Give a drum's pitch with the option drum_names (--drum-names, or a manifest's "
        f"column of that name), as {name}=PITCH, or leave it out with {name}=_"
    )
    unknown = UnknownDrums(error.message)
    unknown.names = {name}
    return unknown


def _rounds_to_midi_pitch(pitch: float) -> bool:
    return -0.5 < pitch < NUM_PITCHES - 0.5
