"""Reads a file of notes in any format, which its suffix tells."""

import pathlib

from mt3_events.notes.columns import Notes
from mt3_events.notes.jams_files import JAMS_SUFFIX, read_jams
from mt3_events.notes.midi.reader import MIDI_SUFFIXES, read_midi
from mt3_events.notes.note_tables import read_note_table

# Where one name has several files, the first of these is used. A .txt may well be prose.
TEXT_SUFFIXES = (".csv", ".tsv", JAMS_SUFFIX, ".notes", ".txt")
LABEL_SUFFIXES = (*MIDI_SUFFIXES, *TEXT_SUFFIXES)


def is_table(path: pathlib.PurePath) -> bool:
    """Returns whether a file is read as a table, as all are that are neither MIDI nor JAMS."""
    return path.suffix.lower() not in (*MIDI_SUFFIXES, JAMS_SUFFIX)


def read_label_file(
    path: pathlib.Path,
    sustain: bool,
    columns: str | None = None,
    drum_names: str | None = None,
    all_drums: bool = False,
) -> Notes:
    """Reads MIDI, JAMS or a table of notes, with any events.

    Args:
        path: The file.
        sustain: Whether MIDI's sustain pedal lengthens notes.
        columns: Those of a table in order, such as `onset,frequency,duration`.
        drum_names: The pitches of the drums that a table names, such as `KD=35,SD=38`.
        all_drums: Whether every note of a table is known to be a drum hit.

    Raises:
        InputError: The file cannot be read.
    """
    if is_table(path):
        return read_note_table(path, columns, all_drums=all_drums, drum_names=drum_names)
    if path.suffix.lower() == JAMS_SUFFIX:
        return read_jams(path)
    return read_midi(path, sustain, events=True)
