"""Places each chord of a passage on a frame of the audio, near where it is expected.

The best sequence of frames has onsets of the chords' pitches, has each chord's sound from its frame
to the next one's, and keeps near the tempo of the seconds around.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mt3_events.curation.aligning import features
from mt3_events.curation.aligning.features import Heard
from mt3_events.curation.labels.onset_evidence import drum_registers
from mt3_events.curation.labels.semitone_spectrogram import FRAME_RATE
from mt3_events.notes.columns import Notes

_CHORD_SECONDS = 0.02
_MOST_EVIDENCE = 10.0
_SOUND_WEIGHT = 2.0
_TEMPO_WEIGHT = 3.0
_TEMPO_SPREAD = 0.3  # As a logarithm. A gap that is farther from its due costs ever less more.
_GAP_SLACK_FRAMES = 2.0
_TEMPO_SECONDS = 1.5


def group(starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns the time of each chord, and each note's chord, for ascending onsets."""
    times: list[float] = []
    for start in np.unique(starts).tolist():
        if not times or start - times[-1] > _CHORD_SECONDS:
            times.append(start)
    return np.array(times), np.searchsorted(times, starts, "right") - 1


def place(heard: Heard, notes: Notes, expected: np.ndarray, reach_seconds: float) -> np.ndarray:
    """Returns the seconds at which the chords are played.

    Args:
        heard: The recording.
        notes: The passage, by onset.
        expected: Seconds of the audio for each of the chords that `group` gives.
        reach_seconds: How far a chord may lie from that.
    """
    times, chord_of_note = group(notes.start)
    reach = round(reach_seconds * FRAME_RATE)
    frames = features.frame_at(expected)[:, None] + np.arange(-reach, reach + 1)
    inside = frames.clip(0, len(heard.levels) - 1)
    gains = _onset_gains(heard, notes, chord_of_note, inside)
    gains += _SOUND_WEIGHT * _sound_gains(heard, notes[~notes.is_drum], times, inside)
    gains[frames != inside] = -1e3
    choices = _best_choices(gains, frames[:, 0], _due_gaps(times, expected) * FRAME_RATE)
    return inside[np.arange(len(times)), choices] / FRAME_RATE


def evidence_at(heard: Heard, notes: Notes, frames: np.ndarray) -> np.ndarray:
    """Returns the evidence for each note's onset in [notes, any] frames."""
    pitched = heard.evidence.pitched[frames, notes.pitch[:, None]]
    if notes.is_drum.any():
        hits = heard.evidence.drums[frames, drum_registers(notes.pitch)[:, None]]
        pitched = np.where(notes.is_drum[:, None], hits, pitched)
    return np.minimum(pitched, _MOST_EVIDENCE)


def _onset_gains(
    heard: Heard, notes: Notes, chord_of_note: np.ndarray, frames: np.ndarray
) -> np.ndarray:
    firsts = chord_of_note.searchsorted(np.arange(len(frames)))
    sums = np.add.reduceat(evidence_at(heard, notes, frames[chord_of_note]), firsts)
    return sums / np.sqrt(np.bincount(chord_of_note))[:, None]


def _sound_gains(heard: Heard, notes: Notes, times: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """Returns how much better the frames before each fit the last chord's sound than this one's."""
    sounds = features.sounds_of(features.sounding_at(notes, times + _CHORD_SECONDS))
    changes = np.diff(sounds, axis=0, prepend=0)
    likeness = np.array(
        [heard.sounds[own] @ change for own, change in zip(frames, changes, strict=True)]
    )
    return likeness / 2 - np.cumsum(likeness, axis=1)


def _due_gaps(times: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Returns the seconds from each chord to the next, at the tempo of the seconds around."""
    numbers = np.arange(len(times) - 1)
    first = np.minimum(expected.searchsorted(expected[:-1] - _TEMPO_SECONDS), numbers)
    last = np.maximum(expected.searchsorted(expected[1:] + _TEMPO_SECONDS) - 1, numbers + 1)
    return np.diff(times) * (expected[last] - expected[first]) / (times[last] - times[first])


def _best_choices(gains: np.ndarray, first_frames: np.ndarray, due_gaps: np.ndarray) -> np.ndarray:
    """Returns a column of [chords, frames] gains for each chord, by dynamic programming."""
    num_chords, width = gains.shape
    # For each two chords, all the gaps between a frame of one and a frame of the next.
    gaps = np.diff(first_frames)[:, None] + np.arange(width - 1, -width, -1)
    ratios = np.log((gaps.clip(0) + _GAP_SLACK_FRAMES) / (due_gaps[:, None] + _GAP_SLACK_FRAMES))
    costs = np.where(gaps < 0, 1e6, _TEMPO_WEIGHT * np.log1p((ratios / _TEMPO_SPREAD) ** 2))
    # [chords - 1, the later chord's frame, the earlier one's]
    costs = sliding_window_view(costs, width, axis=1)[:, ::-1]

    columns = np.arange(width)
    earlier = np.zeros((num_chords, width), np.int16)
    totals = gains[0]
    for chord in range(1, num_chords):
        arriving = totals - costs[chord - 1]
        earlier[chord] = arriving.argmax(axis=1)
        totals = arriving[columns, earlier[chord]] + gains[chord]
    choices = [int(totals.argmax())]
    for chord in range(num_chords - 1, 0, -1):
        choices.append(int(earlier[chord, choices[-1]]))
    return np.array(choices[::-1])
