"""Rounds an example's labels to the grid of its tokens."""

import dataclasses

import numpy as np

from mt3_events.augmentation.example import Example, updated
from mt3_events.base.errors import check_count


@dataclasses.dataclass(frozen=True)
class SnapLabels:
    """Rounds the notes' times to steps, so that the notes of one step are written by pitch.

    MT3 writes them in the order of their exact times, which a small model cannot hear, and
    guessing at it costs that model notes. The audio stays. Put it last.

    Attributes:
        steps_per_second: That of the vocabulary.

    Raises:
        InputError: It is no positive integer.
    """

    steps_per_second: int = 100

    def __post_init__(self) -> None:
        check_count("steps_per_second", self.steps_per_second)

    def __call__(self, example: Example, rng: np.random.Generator) -> Example:
        """Rounds the times.

        Args:
            example: The window so far.
            rng: Is not used.

        Returns:
            The example with its notes on the grid.
        """
        table = example.state.note_table.copy()
        table[:, :2] = np.rint(table[:, :2] * self.steps_per_second) / self.steps_per_second
        return updated(example, "labels rounded to steps", note_table=table, is_as_stored=False)
