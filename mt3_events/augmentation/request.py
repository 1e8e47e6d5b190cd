"""Asks a fully labelled example for only some of its instruments."""

import dataclasses

import numpy as np

from mt3_events.augmentation.effect import check_range
from mt3_events.augmentation.example import Example, updated
from mt3_events.notes.instrument_names import DRUMS
from mt3_events.notes.instruments import class_of, instruments_of

_WHOLE_CLASSES = 0.75  # How often a request names classes, as users mostly do.
_WITH_ABSENT = 0.3  # How often it also names an instrument that may not play.


@dataclasses.dataclass(frozen=True)
class Request:
    """Has the targets ask for a random subset of the instruments, so that a model learns to obey.

    The audio stays. Put it after any `Mix`.

    Attributes:
        probability: The share of the fully labelled examples that it changes.

    Raises:
        InputError: The probability is out of its range.
    """

    probability: float = 0.3

    def __post_init__(self) -> None:
        check_range(self, "probability", 0, 1)

    def __call__(self, example: Example, rng: np.random.Generator) -> Example:
        """Draws the instruments.

        Args:
            example: The window so far.
            rng: Gives the random numbers.

        Returns:
            The example, with its `instruments` set or as it was.
        """
        if example.instruments is not None or rng.random() >= self.probability:
            return example
        notes = example.notes
        playing = rng.permutation(np.unique(instruments_of(notes.program, notes.is_drum))).tolist()
        chosen = playing[: rng.integers(len(playing)) + 1] if playing else []
        if not chosen or rng.random() < _WITH_ABSENT:
            chosen.append(int(rng.integers(DRUMS + 1)))
        if rng.random() < _WHOLE_CLASSES:
            chosen = [program for instrument in chosen for program in class_of(instrument)]
        names = ", ".join("drums" if each == DRUMS else str(each) for each in sorted(set(chosen)))
        return updated(example, f"request for {names}", instruments=frozenset(chosen))
