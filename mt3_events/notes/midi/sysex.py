"""Recognises the system-exclusive (SysEx) events that change which notes sound.

Roland's GS and Yamaha's XG set a parameter by its address of three bytes, followed by the value.
"""

import re

from mt3_events.notes.midi import messages as midi

IGNORED = (midi.OTHER, 0, 0)

# In each pattern, the second byte is the number of a device.
_GENERAL_MIDI_RESET = re.compile(rb"\x7e.\x09[\x01\x03]", re.DOTALL)
_GS_RESET = re.compile(rb"\x41.\x42\x12[\x00\x40]\x00\x7f", re.DOTALL)  # Or "system mode set".
_XG_RESET = re.compile(rb"\x43.\x4c\x00\x00[\x7e\x7f]", re.DOTALL)  # Or "all parameter reset".
_MASTER_TUNING = re.compile(rb"\x7f.\x04\x04.(?P<semitones>[\x00-\x7f])", re.DOTALL)
_PARAMETER = re.compile(
    rb"(?:\x41.\x42\x12(?=\x40)|\x43[\x10-\x1f]\x4c)(?P<address>...)(?P<value>[\x00-\x7f])",
    re.DOTALL,
)
_SEMITONES = range(midi.IN_TUNE - 24, midi.IN_TUNE + 25)  # What a shift or a bend range may be.

# The channel of each part of GS, which counts the drum channel first.
_GS_CHANNELS = (9, 0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 11, 12, 13, 14, 15)


def _parameters() -> dict[bytes, tuple[int, int]]:
    """Returns the type and the channel that each address stands for. GS's begin with 0x40."""
    parameters = {
        b"\x40\x00\x05": (midi.MASTER_TUNING, 0),  # "Master key-shift".
        b"\x00\x00\x06": (midi.MASTER_TUNING, 0),  # "Transpose".
    }
    for part, channel in enumerate(_GS_CHANNELS):
        parameters[bytes([0x40, 0x10 + part, 0x15])] = (midi.RHYTHM_PART, channel)
        parameters[bytes([0x40, 0x10 + part, 0x16])] = (midi.KEY_SHIFT, channel)
        parameters[bytes([0x40, 0x20 + part, 0x10])] = (midi.BEND_RANGE, channel)
    for channel in range(midi.NUM_CHANNELS):
        parameters[bytes([0x08, channel, 0x07])] = (midi.RHYTHM_PART, channel)
        parameters[bytes([0x08, channel, 0x08])] = (midi.KEY_SHIFT, channel)
        parameters[bytes([0x08, channel, 0x23])] = (midi.BEND_RANGE, channel)
    return parameters


_PARAMETERS = _parameters()


def translate(data: bytes) -> tuple[int, int, int]:
    """Returns the type, data1 and data2 that stand for a SysEx event in `Messages`."""
    if _GENERAL_MIDI_RESET.match(data) or _GS_RESET.match(data):
        return midi.RESET, 0, 0
    if _XG_RESET.match(data):
        return midi.RESET, 1, 0

    tuning = _MASTER_TUNING.match(data)
    if tuning:
        return midi.MASTER_TUNING, 0, ord(tuning["semitones"])

    parameter = _PARAMETER.match(data)
    if parameter and parameter["address"] in _PARAMETERS:
        message_type, channel = _PARAMETERS[parameter["address"]]
        value = ord(parameter["value"])
        if message_type == midi.RHYTHM_PART or value in _SEMITONES:
            return message_type, channel, value
    return IGNORED
