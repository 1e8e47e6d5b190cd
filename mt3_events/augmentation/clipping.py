"""Overloads an example, as a recorder does whose level is set too high."""

import dataclasses

import numpy as np

from mt3_events.augmentation.effect import Effect, check_range
from mt3_events.augmentation.example import Example


@dataclasses.dataclass(frozen=True)
class Clipping(Effect):
    """Cuts off the waveform's peaks.

    Attributes:
        max_db: The limit lies up to this many decibels below the window's peak, 0 to 40.
        probability: The share of the examples that it changes.

    Raises:
        InputError: A value is out of its range.
    """

    max_db: float = 12.0

    def _check(self) -> None:
        check_range(self, "max_db", 0, 40)

    def _apply(self, example: Example, rng: np.random.Generator) -> Example:
        decibels = rng.uniform(0, self.max_db)
        limit = float(np.abs(example.audio).max()) * 10 ** (-decibels / 20)
        audio = example.audio.clip(-limit, limit)
        return example.replace(audio=audio, change=f"clipping {decibels:.1f} dB below the peak")
