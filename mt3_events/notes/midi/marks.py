"""Marks a MIDI file that a command writes, so that it can later be told from a user's own.

The mark is a text event at the start of the first track. It holds a digest of the rest of the file,
so a file that the user has edited counts as the user's.
"""

import pathlib
import tempfile

from mt3_events.base.digests import digest
from mt3_events.notes.columns import Notes
from mt3_events.notes.midi.writer import write_midi

# After the file's header and the letters `MTrk` come the first track's length, and its events.
_LENGTH_AT = 18
_EVENTS_AT = 22
_TEXT_EVENT_AT_TICK_0 = b"\x00\xff\x01"


def marked_midi(notes: Notes, maker: str) -> bytes:
    """Returns the bytes of a MIDI file whose mark begins with `maker`, a few words."""
    with tempfile.TemporaryDirectory() as scratch:
        unmarked = pathlib.Path(scratch, "piece.mid")
        write_midi(notes, unmarked)
        midi = unmarked.read_bytes()
    events = midi[_EVENTS_AT:]
    mark = _mark(maker, midi[:_LENGTH_AT], events)
    track_length = int.from_bytes(midi[_LENGTH_AT:_EVENTS_AT], "big") + len(mark)
    return midi[:_LENGTH_AT] + track_length.to_bytes(4, "big") + mark + events


def is_marked(midi: bytes, maker: str) -> bool:
    """Returns whether a file is as `marked_midi` made it for this maker."""
    mark_end = _EVENTS_AT + len(_mark(maker, b"", b""))
    return midi[_EVENTS_AT:mark_end] == _mark(maker, midi[:_LENGTH_AT], midi[mark_end:])


def _mark(maker: str, header: bytes, events: bytes) -> bytes:
    """Returns the text event for a file with this header and these events."""
    text = f"{maker} {digest(header, events)}".encode()
    return _TEXT_EVENT_AT_TICK_0 + bytes([len(text)]) + text
