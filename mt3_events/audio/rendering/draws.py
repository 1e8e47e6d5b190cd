"""Chooses a soundfont and a drum kit for each track, such that its notes have a sound."""

import os
from collections.abc import Mapping, Sequence

import numpy as np

from mt3_events.audio.rendering import note_bank
from mt3_events.audio.rendering.fluidsynth import Soundfont
from mt3_events.audio.rendering.renderer import Sound, by_track, key_of
from mt3_events.files.digests import digest
from mt3_events.notes.columns import COLUMNS
from mt3_events.notes.events import BEND

# Roland GS's kits that keep General MIDI's drums: standard, room, power, electronic, TR-808, jazz
# and brush.
DRUM_KITS = (0, 8, 16, 24, 25, 32, 40)
# These are not played, so they are no labels of rendered audio. Notes have their sustained lengths.
UNHEARD_EVENTS = (BEND, "sostenuto", "soft")

_START, _PITCH, _IS_DRUM, _TRACK = map(COLUMNS.index, ("start", "pitch", "is_drum", "track"))
_Rows = Sequence[Sequence[float]]


def fixed_sounds(note_table: np.ndarray, soundfonts: Sequence[Soundfont]) -> dict[int, Sound]:
    """Returns the one sound of each track of a whole piece. One soundfont plays its standard kit.

    A draw is a hash of the track's notes, so its name, other pieces and the order in which the
    soundfonts are given have no say in it.
    """
    soundfonts = sorted(soundfonts, key=lambda each: os.path.basename(each.path))
    sounds = {}
    for track, rows in by_track(note_table).items():
        table = np.array(rows)
        music = digest(
            table[:, _PITCH].astype("<i4"), np.rint(table[:, _START] * 100).astype("<i8")
        )
        rest, number = divmod(int(music[-8:], 16), len(soundfonts))
        draws_kit = len(soundfonts) > 1 and table[:, _IS_DRUM].any()
        drum_kit = DRUM_KITS[rest % len(DRUM_KITS)] if draws_kit else 0
        sounds[track] = first_that_plays(
            rows, [*soundfonts[number:], *soundfonts[:number]], drum_kit
        )
    return sounds


def first_that_plays(rows: _Rows, soundfonts: Sequence[Soundfont], drum_kit: int) -> Sound:
    """Returns the first sound that has all of a track's notes, or else the one with the most."""
    num_silent = {}
    for soundfont in soundfonts:
        # Some kits lack drums that the standard one has.
        for kit in dict.fromkeys([drum_kit, 0]):
            sound = Sound(soundfont, kit)
            num_silent[sound] = sum(not _has_sound(row, sound) for row in rows)
            if not num_silent[sound]:
                return sound
    return min(num_silent, key=num_silent.__getitem__)


def are_heard(note_table: np.ndarray, sounds: Mapping[int, Sound]) -> np.ndarray:
    """Marks the notes for which their track's soundfont has a sample."""
    return np.array(
        [_has_sound(row, sounds[int(row[_TRACK])]) for row in note_table.tolist()], bool
    )


def _has_sound(row: Sequence[float], sound: Sound) -> bool:
    return note_bank.character_of(key_of(row, sound)).has_sound
