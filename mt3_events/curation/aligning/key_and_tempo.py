"""Finds by how many semitones and how fast a score is played, from rough paths through it."""

import numpy as np

from mt3_events.curation.aligning import features, path
from mt3_events.curation.aligning.features import Heard
from mt3_events.curation.labels.semitone_spectrogram import FRAME_RATE, LOWEST_PITCH
from mt3_events.notes.columns import NUM_PITCHES, Notes

_HOP = 10
_SECONDS_HEARD = 90
_KEYS_TRIED = 3  # Beside the score's own.
_LEAST_LEAD = 1.1  # Of another key over that.
_SLOPE_FRAMES = 25
_MOST_SPEED = 3.0


def find(heard: Heard, pitched: Notes) -> tuple[int, float]:
    """Returns the semitones, up to 18 either way, and the score's seconds for one of audio."""
    frame_rate = FRAME_RATE / _HOP
    audio = features.frames_of_audio(heard, _HOP)
    # Three stretches, so that no cadenza or applause decides alone.
    thirds = np.array_split(audio, 3)
    most = int(_SECONDS_HEARD * frame_rate / 3)
    audio = np.concatenate([third[max(len(third) - most, 0) // 2 :][:most] for third in thirds])

    paths = {}
    keys = dict.fromkeys([0, *_likely_shifts(heard, pitched)])
    for shift in (key + octave for key in keys for octave in (0, -12, 12)):
        score = features.frames_of_score(transposed(pitched, shift), 1 / frame_rate)
        paths[shift] = path.best_path(audio, score, frame_rate)
    shift = max(paths, key=lambda shift: paths[shift][1] * (1 if shift else _LEAST_LEAD))

    runs, _ = paths[shift]
    steps = [frames[_SLOPE_FRAMES:] - frames[:-_SLOPE_FRAMES] for _, frames in runs]
    slopes = np.concatenate([[_SLOPE_FRAMES], *steps]) / _SLOPE_FRAMES
    return shift, float(np.clip(np.median(slopes), 1 / _MOST_SPEED, _MOST_SPEED))


def transposed(notes: Notes, semitones: int) -> Notes:
    """Returns the notes in another key, without any that leave MIDI's range. Drums stay."""
    pitch = notes.pitch + semitones * ~notes.is_drum
    fits = (pitch >= 0) & (pitch < NUM_PITCHES)
    events = notes.events.replace(semitones=notes.events.semitones + semitones)
    return notes[fits].replace(pitch=pitch[fits], events=events)


def _likely_shifts(heard: Heard, pitched: Notes) -> list[int]:
    """Returns the shifts under which the score's pitch classes are most like the recording's."""
    sounded = np.roll(heard.peaks.sum(axis=0).reshape(-1, 12).sum(axis=0), LOWEST_PITCH)
    written = np.bincount(pitched.pitch % 12, np.minimum(pitched.end - pitched.start, 1), 12)
    by_likeness = sorted(range(-6, 6), key=lambda shift: -sounded @ np.roll(written, shift))
    return by_likeness[:_KEYS_TRIED]
