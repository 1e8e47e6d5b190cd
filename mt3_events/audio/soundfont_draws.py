"""Gives each track of a piece one of several soundfonts, and a drum track one of its kits."""

import pathlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mt3_events.audio import rendering
from mt3_events.audio.samples import summed
from mt3_events.audio.sounding_keys import sounding_keys
from mt3_events.files.digests import digest
from mt3_events.notes.columns import Notes

# Roland GS's kits that keep General MIDI's drums: standard, room, power, electronic, TR-808, jazz
# and brush.
_DRUM_KITS = (0, 8, 16, 24, 25, 32, 40)


class Sound(NamedTuple):
    """What a track is played with."""

    soundfont: pathlib.Path
    drum_kit: int = 0


def draw_sounds(notes: Notes, soundfonts: Sequence[pathlib.Path]) -> list[Sound]:
    """Returns the sound of track 0, of track 1 and so on. One soundfont plays its standard kit.

    A draw is a hash of the track's notes, so names and other pieces have no say in it. If the
    drawn soundfont lacks one of its pitches, the next that has all is taken.
    """
    sounds = []
    for track in range(notes.track.max(initial=-1) + 1):
        own = notes[notes.track == track]
        music = digest(own.pitch, np.rint(own.start * 100).astype("<i8"))
        rest, number = divmod(int(music[-8:], 16), len(soundfonts))
        draws_kit = len(soundfonts) > 1 and own.is_drum.any()
        drum_kit = _DRUM_KITS[rest % len(_DRUM_KITS)] if draws_kit else 0
        in_turn = [Sound(file, drum_kit) for file in [*soundfonts[number:], *soundfonts[:number]]]
        plays_all = (sound for sound in in_turn if not _is_silent(own, sound).any())
        sounds.append(next(plays_all, in_turn[0]))
    return sounds


def silent_notes(notes: Notes, sounds: Sequence[Sound]) -> np.ndarray:
    """Marks the notes for which their track's soundfont has no sample."""
    is_silent = np.zeros(len(notes), bool)
    for track, sound in enumerate(sounds):
        is_silent[notes.track == track] = _is_silent(notes[notes.track == track], sound)
    return is_silent


def _is_silent(notes: Notes, sound: Sound) -> np.ndarray:
    is_silent = np.zeros(len(notes), bool)
    programs = np.where(notes.is_drum, sound.drum_kit, notes.program)
    for program, is_drum in set(zip(programs.tolist(), notes.is_drum.tolist(), strict=True)):
        own = (programs == program) & (notes.is_drum == is_drum)
        is_silent[own] = ~sounding_keys(sound.soundfont, program, is_drum)[notes.pitch[own]]
    return is_silent


def render_mix(notes: Notes, sounds: Sequence[Sound]) -> np.ndarray:
    """Returns all the tracks together, each with its sound."""
    takes = [np.zeros(1, np.float32)]
    for sound in dict.fromkeys(sounds):
        tracks = [track for track, own in enumerate(sounds) if own == sound]
        takes.append(rendering.render(notes[np.isin(notes.track, tracks)], *sound))
    return summed(takes)


def render_stems(notes: Notes, sounds: Sequence[Sound]) -> list[np.ndarray]:
    """Returns each track alone."""
    return [rendering.render(notes[notes.track == track], *own) for track, own in enumerate(sounds)]
