"""Plays an example faster or slower, as a tape does."""

import fractions
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import soxr

from mt3_events.audio import block_resampling
from mt3_events.augmentation.example import Example, State, updated
from mt3_events.notes.columns import LATEST_TIME
from mt3_events.notes.timing import SAMPLE_RATE


def enough_for(example: Example, speed: float) -> State:
    """Returns the example with the further audio that a higher speed uses up, if it can be read."""
    state = example.state
    if speed <= 1 or state.unplayed or not state.is_as_stored:
        return state
    return state.origin.read(math.ceil(len(state.audio) * speed), state.origin.stems).state


def with_times(state: State, moved: Callable[[np.ndarray], np.ndarray]) -> dict[str, Any]:
    """Returns a state's `note_table` and `events`, with a function applied to their times."""
    table = state.note_table.copy()
    table[:, :2] = moved(table[:, :2])
    events = state.events and state.events.replace(time=moved(state.events.time))
    return {"note_table": table, "events": events}


def at_speed(example: Example, speed: float | fractions.Fraction, change: str) -> Example:
    """Resamples the audio, and moves the notes' times with it. Their pitches stay.

    A speed that is a simple fraction takes a third of the time.
    """
    source = enough_for(example, float(speed))
    if source.unplayed:
        audio = np.zeros(round(len(source.audio) / speed), np.float32)
    elif isinstance(speed, fractions.Fraction):
        audio = block_resampling.resample(source.audio, speed)
    else:
        audio = soxr.resample(source.audio, SAMPLE_RATE * speed, SAMPLE_RATE)
    start = example.start

    def moved(times: np.ndarray) -> np.ndarray:
        # Earlier times only say what still sounds at the start, so they need not move.
        later = np.minimum(start + (times - start) / float(speed), LATEST_TIME)
        return np.where(times > start, later, times)

    return updated(
        example,
        change,
        audio=audio if len(audio) else source.audio,  # One sample cannot get shorter.
        **with_times(source, moved),
        ends_piece=source.ends_piece,
        is_as_stored=False,
    )
