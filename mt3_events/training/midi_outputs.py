"""Writes transcriptions so that they never replace a user's own MIDI files."""

import os

from etils import epath

from mt3_events.base import atomic
from mt3_events.base.errors import InputError
from mt3_events.notes.columns import Notes
from mt3_events.notes.midi import marks

_MAKER = "Transcribed by mt3_events"


def check_replaceable(path: str | os.PathLike[str]) -> None:
    """Raises InputError if there is anything at `path` other than an unchanged transcription."""
    file = epath.Path(path)
    if file.exists() and not (file.is_file() and marks.is_marked(file.read_bytes(), _MAKER)):
        raise InputError(
            f"{os.fspath(path)} exists, and is not marked as an unchanged transcription, so it is "
            "never replaced. Write to another place, or remove it"
        )


def write_transcription(
    notes: Notes, path: str | os.PathLike[str], replace_any: bool = False
) -> None:
    """Writes notes as a marked MIDI file, which may be on a bucket.

    Raises:
        InputError: A user's file is there and `replace_any` is off, or the file cannot be written.
    """
    if not replace_any:
        check_replaceable(path)
    atomic.write_bytes(path, marks.marked_midi(notes, _MAKER))
