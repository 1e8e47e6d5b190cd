"""Makes an example louder or softer."""

import dataclasses

import numpy as np

from mt3_events.augmentation.example import Example
from mt3_events.base.errors import InputError

_MAX_DECIBELS = 60


@dataclasses.dataclass(frozen=True)
class Gain:
    """Scales the audio.

    Attributes:
        max_db: The gain is uniform between minus and plus this many decibels, 0 to 60.

    Raises:
        InputError: It is out of that range.
    """

    max_db: float

    def __post_init__(self) -> None:
        """Refuses a gain that is out of range."""
        if not 0 <= self.max_db <= _MAX_DECIBELS:
            raise InputError(f"gain_db is {self.max_db}; use 0 to {_MAX_DECIBELS}")

    def __call__(self, example: Example, rng: np.random.Generator) -> Example:
        """Draws a gain, and applies it.

        Args:
            example: The window so far.
            rng: Gives the random numbers.

        Returns:
            The example at a random level.
        """
        decibels = rng.uniform(-self.max_db, self.max_db)
        audio = example.audio * 10 ** (decibels / 20)
        return example.replace(audio=audio, change=f"gain of {decibels:+.1f} dB")
