"""Plays a score as a person might."""

import numpy as np

SKIPPED_SHARE = 0.2
WRONG_SHARE = 0.03
RUBATO_SECONDS = 2  # How often the tempo changes.


def performed(notes, rng):
    """Another key and tempo, with rubato, uneven onsets, wrong notes and a fifth left out."""
    skipped = SKIPPED_SHARE * notes.duration
    skip_from = rng.uniform(0.1, 0.7) * notes.duration
    marks = np.arange(0, notes.duration + 2 * RUBATO_SECONDS, RUBATO_SECONDS)
    notes = notes[(notes.start < skip_from) | (notes.start > skip_from + skipped)]
    start = np.where(notes.start > skip_from, notes.start - skipped, notes.start)

    played_marks = np.cumsum(RUBATO_SECONDS * np.exp(rng.normal(0, 0.12, len(marks))))
    start = np.interp(start, marks, played_marks * rng.uniform(0.8, 1.25))
    start = np.abs(start + rng.normal(0, rng.uniform(0.01, 0.025), len(notes)))

    is_wrong = rng.random(len(notes)) < WRONG_SHARE
    slips = is_wrong * rng.choice([-2, -1, 1, 2], len(notes))
    pitch = np.clip(notes.pitch + slips + rng.integers(-3, 4), 0, 127)
    return notes.replace(start=start, end=start + 0.1, pitch=pitch)
