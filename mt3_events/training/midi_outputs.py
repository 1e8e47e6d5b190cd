"""Writes transcriptions with a mark, by which they are later told from a user's own MIDI files.

The mark is a text event at the start of the first track. It holds a digest of the rest of the file,
so a transcription that the user has edited counts as the user's.
"""

import os
import pathlib
import tempfile

from etils import epath

from mt3_events.base import atomic
from mt3_events.base.digests import digest
from mt3_events.base.errors import InputError
from mt3_events.notes.columns import Notes
from mt3_events.notes.midi.writer import write_midi

# After the file's header and the letters `MTrk` come the first track's length, and its events.
_LENGTH_AT = 18
_EVENTS_AT = 22
_TEXT_EVENT_AT_TICK_0 = b"\x00\xff\x01"


def check_replaceable(path: str | os.PathLike[str]) -> None:
    """Raises InputError if there is anything at `path` other than an unchanged transcription."""
    file = epath.Path(path)
    if file.exists() and not (file.is_file() and _is_marked(file.read_bytes())):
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
    with tempfile.TemporaryDirectory() as scratch:
        unmarked = pathlib.Path(scratch, "piece.mid")
        write_midi(notes, unmarked)
        atomic.write_bytes(path, _marked(unmarked.read_bytes()))


def _marked(midi: bytes) -> bytes:
    """Returns a MIDI file's bytes with the mark."""
    events = midi[_EVENTS_AT:]
    mark = _mark(midi[:_LENGTH_AT], events)
    track_length = int.from_bytes(midi[_LENGTH_AT:_EVENTS_AT], "big") + len(mark)
    return midi[:_LENGTH_AT] + track_length.to_bytes(4, "big") + mark + events


def _is_marked(midi: bytes) -> bool:
    header = midi[:_LENGTH_AT]
    mark_end = _EVENTS_AT + len(_mark(b"", b""))
    return midi[_EVENTS_AT:mark_end] == _mark(header, midi[mark_end:])


def _mark(header: bytes, events: bytes) -> bytes:
    """Returns the text event for a file with this header and these events."""
    text = f"Transcribed by mt3_events {digest(header, events)}".encode()
    return _TEXT_EVENT_AT_TICK_0 + bytes([len(text)]) + text
