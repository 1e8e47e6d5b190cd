"""Recognises the system-exclusive (SysEx) events that change which notes sound."""

import re

from mt3_events.notes.midi import messages as midi

IGNORED = (midi.OTHER, 0, 0)

# In each pattern, the second byte is the number of a device, which may be any.
_GENERAL_MIDI_RESET = re.compile(rb"\x7e.\x09[\x01\x03]", re.DOTALL)
_GS_RESET = re.compile(rb"\x41.\x42\x12\x40\x00\x7f", re.DOTALL)
_XG_RESET = re.compile(rb"\x43.\x4c\x00\x00\x7e", re.DOTALL)
_GS_RHYTHM_PART = re.compile(rb"\x41.\x42\x12\x40(?P<part>[\x10-\x1f])\x15(?P<kit>.)", re.DOTALL)
_MASTER_TUNING = re.compile(rb"\x7f.\x04\x04.(?P<semitones>[\x00-\x7f])", re.DOTALL)

# The channel of each part of Roland's GS, which counts the drum channel first.
_GS_CHANNELS = (9, 0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 11, 12, 13, 14, 15)
_GS_FIRST_PART = 0x10


def translate(data: bytes) -> tuple[int, int, int]:
    """Returns the type, data1 and data2 that stand for a SysEx event in `Messages`."""
    if _GENERAL_MIDI_RESET.match(data) or _GS_RESET.match(data):
        return midi.RESET, 0, 0
    if _XG_RESET.match(data):
        return midi.RESET, 1, 0

    rhythm_part = _GS_RHYTHM_PART.match(data)
    if rhythm_part:
        channel = _GS_CHANNELS[ord(rhythm_part["part"]) - _GS_FIRST_PART]
        is_drum = ord(rhythm_part["kit"]) != 0
        return midi.RHYTHM_PART, channel, int(is_drum)

    tuning = _MASTER_TUNING.match(data)
    if tuning:
        return midi.MASTER_TUNING, ord(tuning["semitones"]), 0
    return IGNORED
