"""Plays an example faster or slower, as a tape does."""

import fractions
import math

import numpy as np
import soxr

from mt3_events.audio import block_resampling
from mt3_events.augmentation.example import Example, State, updated
from mt3_events.notes.columns import LATEST_TIME
from mt3_events.notes.timing import SAMPLE_RATE


def enough_for(example: Example, speed: float) -> State:
    """Returns the example with the further audio that a higher speed uses up, if it can be read."""
    state = example.state
    if speed <= 1 or not state.is_as_stored:
        return state
    return state.origin.read(math.ceil(len(state.audio) * speed), state.origin.stems).state


def at_speed(example: Example, speed: float | fractions.Fraction, change: str) -> Example:
    """Resamples the audio, and moves the notes' times with it. Their pitches stay.

    A speed that is a simple fraction takes a third of the time.
    """
    source = enough_for(example, float(speed))
    if isinstance(speed, fractions.Fraction):
        audio = block_resampling.resample(source.audio, speed)
    else:
        audio = soxr.resample(source.audio, SAMPLE_RATE * speed, SAMPLE_RATE)
    table = source.note_table.copy()
    times = table[:, :2]
    # Earlier times only say what still sounds at the start, so they need not move.
    start = example.start
    is_later = times > start
    times[is_later] = np.minimum(start + (times[is_later] - start) / float(speed), LATEST_TIME)
    return updated(
        example,
        change,
        audio=audio if len(audio) else source.audio,  # One sample cannot get shorter.
        note_table=table,
        ends_piece=source.ends_piece,
        is_as_stored=False,
    )
