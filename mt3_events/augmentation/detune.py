"""Puts an example a little out of tune."""

import dataclasses

import numpy as np

from mt3_events.augmentation import tape
from mt3_events.augmentation.effect import Effect, check_range
from mt3_events.augmentation.example import Example, updated

MAX_CENTS = 49
_CENTS_PER_OCTAVE = 1200


@dataclasses.dataclass(frozen=True)
class Detune(Effect):
    """Shifts the pitch by less than half a semitone, by resampling. The notes' times follow.

    After another change, a sharp window is up to 3% short, since no more audio can be read for it.

    Attributes:
        max_cents: The shift is uniform between minus and plus this, 0 to 49.
        probability: The share of the examples that it changes.

    Raises:
        InputError: A value is out of its range.
    """

    max_cents: float = 25.0

    def _check(self) -> None:
        check_range(self, "max_cents", 0, MAX_CENTS)

    def _apply(self, example: Example, rng: np.random.Generator) -> Example:
        cents = rng.uniform(-self.max_cents, self.max_cents)
        change = f"detuning of {cents:+.0f} cents"
        if unplayed := example.state.unplayed:
            unplayed = unplayed._replace(cents=unplayed.cents + cents)
            return updated(example, change, unplayed=unplayed, is_as_stored=False)
        return tape.at_speed(example, 2 ** (cents / _CENTS_PER_OCTAVE), change)
