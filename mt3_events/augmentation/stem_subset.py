"""Plays only some of a piece's stems."""

import dataclasses
import numbers

import numpy as np

from mt3_events.augmentation.example import Example, updated
from mt3_events.base.errors import InputError


@dataclasses.dataclass(frozen=True)
class StemSubset:
    """Keeps the audio and the notes of a random subset of the stems. Each size is as likely.

    It reads the stored stems, so it comes first in a list. A piece that has none stays whole.

    Attributes:
        min_stems: The fewest stems in a subset, if the piece has as many.
        max_stems: The most. By default it may have all.

    Raises:
        InputError: They are not whole numbers from 1, in order.
    """

    min_stems: int = 1
    max_stems: int | None = None

    def __post_init__(self) -> None:
        """Refuses sizes that no subset has."""
        most = self.min_stems if self.max_stems is None else self.max_stems
        are_whole = all(isinstance(size, numbers.Integral) for size in (self.min_stems, most))
        if not (are_whole and 1 <= self.min_stems <= most):
            raise InputError(f"min_stems is {self.min_stems} and max_stems is {self.max_stems}")

    def __call__(self, example: Example, rng: np.random.Generator) -> Example:
        """Draws a subset, and reads it.

        Args:
            example: The window so far.
            rng: Gives the random numbers.

        Returns:
            The example with a random subset of its stems.
        """
        if not example.state.is_as_stored:
            raise InputError("StemSubset reads the stored stems, so put it first in the list")
        origin = example.state.origin
        if not origin.num_stems:
            return example
        fewest = min(self.min_stems, origin.num_stems)
        most = min(self.max_stems or origin.num_stems, origin.num_stems)
        size = rng.integers(fewest, most + 1)
        stems = sorted(rng.permutation(origin.num_stems)[:size].tolist())
        subset = origin.read(len(example.audio), stems)
        change = f"{size} of {origin.num_stems} stems: {', '.join(f'#{stem}' for stem in stems)}"
        return updated(subset, change, changes=example.changes)
