"""Finds the keys for which a soundfont has no sample, by playing each once."""

import functools
import pathlib
import struct

import numpy as np

from mt3_events.audio import rendering
from mt3_events.notes.columns import NUM_PITCHES
from mt3_events.notes.timing import SAMPLE_RATE

_TICKS_A_SECOND = 100
_HELD_TICKS = 20
_GAP_TICKS = 5
_SILENCE = 1e-6
_DRUM_CHANNEL = 9
_SUBSTITUTED = "Instrument not found"  # FluidSynth then plays another, whose label would be wrong.
_ALL_SOUND_OFF = 120
_END_OF_TRACK = bytes([0, 0xFF, 0x2F, 0])


def sounding_keys(soundfont: pathlib.Path, program: int, is_drum: bool) -> np.ndarray:
    """Marks the pitches that a program, or a drum kit, has a sound for."""
    return _sounding_keys(soundfont, soundfont.stat().st_mtime_ns, program, is_drum)


@functools.cache
def _sounding_keys(
    soundfont: pathlib.Path, version: int, program: int, is_drum: bool
) -> np.ndarray:
    midi = _every_key(program, _DRUM_CHANNEL if is_drum else 0)
    # Without a room, so that no key rings into the next.
    samples, log = rendering.play_midi(midi, soundfont, "--reverb", "0", "--chorus", "0")
    if not is_drum and _SUBSTITUTED in log:
        return np.zeros(NUM_PITCHES, bool)
    tick = SAMPLE_RATE // _TICKS_A_SECOND
    length = (_HELD_TICKS + _GAP_TICKS) * tick
    keys = samples[: NUM_PITCHES * length].reshape(NUM_PITCHES, length)
    return np.abs(keys[:, : _HELD_TICKS * tick]).max(axis=1) > _SILENCE


def _every_key(program: int, channel: int) -> bytes:
    """Returns a MIDI file that holds each key in turn, and then cuts its sound off."""
    track = bytes([0, 0xC0 | channel, program])
    for pitch in range(NUM_PITCHES):
        track += bytes([0, 0x90 | channel, pitch, 100])
        track += bytes([_HELD_TICKS, 0xB0 | channel, _ALL_SOUND_OFF, 0])
        track += bytes([_GAP_TICKS, 0x80 | channel, pitch, 0])
    track += _END_OF_TRACK
    header = struct.pack(
        ">4sIHHH", b"MThd", 6, 0, 1, _TICKS_A_SECOND // 2
    )  # At 120 beats a minute.
    return header + struct.pack(">4sI", b"MTrk", len(track)) + track
