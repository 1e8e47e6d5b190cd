"""Gives each track of a piece one of several soundfonts."""

import pathlib
from collections.abc import Sequence

import numpy as np

from mt3_events.audio import rendering
from mt3_events.audio.samples import summed
from mt3_events.base.digests import digest
from mt3_events.notes.columns import Notes


def draw_soundfonts(notes: Notes, soundfonts: Sequence[pathlib.Path]) -> list[pathlib.Path]:
    """Returns the soundfont of track 0, of track 1 and so on.

    A draw is a hash of the track's notes, so names and other pieces have no say in it.
    """
    drawn = []
    for track in range(notes.track.max(initial=-1) + 1):
        is_own = notes.track == track
        music = digest(notes.pitch[is_own], np.rint(notes.start[is_own] * 100).astype("<i8"))
        drawn.append(soundfonts[int(music[-8:], 16) % len(soundfonts)])
    return drawn


def render_mix(notes: Notes, drawn: Sequence[pathlib.Path]) -> np.ndarray:
    """Returns the sound of all tracks, each with its soundfont."""
    takes = [np.zeros(1, np.float32)]
    for soundfont in dict.fromkeys(drawn):
        tracks = [track for track, own in enumerate(drawn) if own == soundfont]
        takes.append(rendering.render(notes[np.isin(notes.track, tracks)], soundfont))
    return summed(takes)


def render_stems(notes: Notes, drawn: Sequence[pathlib.Path]) -> list[np.ndarray]:
    """Returns the sound of each track alone."""
    return [rendering.render(notes[notes.track == track], own) for track, own in enumerate(drawn)]
