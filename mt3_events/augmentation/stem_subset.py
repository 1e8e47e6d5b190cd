"""Plays only some of a piece's stems."""

import dataclasses
import numbers
from collections.abc import Sequence

import numpy as np

from mt3_events.augmentation.example import Example, updated
from mt3_events.base.errors import InputError
from mt3_events.notes.events import NO_INSTRUMENT
from mt3_events.notes.timing import SAMPLE_RATE


@dataclasses.dataclass(frozen=True)
class StemSubset:
    """Keeps the audio and the notes of a random subset of the stems. Each size is as likely.

    It reads the stored stems, so it comes first in a list. A piece that has none stays whole. In a
    window that is rendered, each track that plays is a stem.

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
        if example.state.unplayed:
            return self._some_tracks(example, example.state.unplayed.num_samples, rng)
        origin = example.state.origin
        if not origin.num_stems:
            return example
        stems, change = self._draw(range(origin.num_stems), rng)
        return updated(origin.read(len(example.audio), stems), change, changes=example.changes)

    def _some_tracks(self, example: Example, num_samples: int, rng: np.random.Generator) -> Example:
        notes = example.notes
        stop = example.start + num_samples / SAMPLE_RATE
        playing = np.unique(notes.track[(notes.end >= example.start) & (notes.start < stop)])
        if not len(playing):
            return example
        tracks, change = self._draw(playing.tolist(), rng)
        return updated(
            example,
            change,
            note_table=example.state.note_table[np.isin(notes.track, tracks)],
            events=notes.events[np.isin(notes.events.track, [NO_INSTRUMENT, *tracks])],
            is_as_stored=False,
        )

    def _draw(self, stems: Sequence[int], rng: np.random.Generator) -> tuple[list[int], str]:
        """Returns some of the stems, and a line that names them."""
        fewest = min(self.min_stems, len(stems))
        most = min(self.max_stems or len(stems), len(stems))
        size = rng.integers(fewest, most + 1)
        chosen = sorted(stems[place] for place in rng.permutation(len(stems))[:size])
        return chosen, f"{size} of {len(stems)} stems: {', '.join(f'#{stem}' for stem in chosen)}"
