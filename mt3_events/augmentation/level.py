"""Brings an example to a random loudness, whatever it had."""

import dataclasses
import math

import numpy as np

from mt3_events.audio.levels import MAX_GAIN_DECIBELS
from mt3_events.audio.samples import root_mean_square
from mt3_events.augmentation.effect import Effect, check_bounds
from mt3_events.augmentation.example import Example


@dataclasses.dataclass(frozen=True)
class Level(Effect):
    """Scales the audio to a level of its own, since soundfonts are far softer than records.

    It adds at most 30 dB, so a pause stays soft. Samples may exceed 1, and are not clipped.

    Attributes:
        min_db: The lowest root mean square, in decibels from full scale, from -100.
        max_db: The highest, up to 0.
        probability: The share of the examples that it changes.

    Raises:
        InputError: A value is out of its range.
    """

    min_db: float = -45.0
    max_db: float = -10.0

    def _check(self) -> None:
        check_bounds(self, "min_db", "max_db", -100, 0)

    def _apply(self, example: Example, rng: np.random.Generator) -> Example:
        wanted = rng.uniform(self.min_db, self.max_db)
        level = root_mean_square(example.audio)
        missing = wanted - 20 * math.log10(level) if level else 0
        decibels = min(missing, MAX_GAIN_DECIBELS)
        audio = example.audio * 10 ** (decibels / 20)
        return example.replace(audio=audio, change=f"level changed by {decibels:+.1f} dB")
