"""What a build need not work out again for the pieces that have not changed."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from mt3_events.curation.label_reading import Labelled
from mt3_events.curation.pieces import Piece
from mt3_events.curation.recordings import Comparisons, ReadSamples

# Takes a mask, and gives the piece with its notes and all its sound outside that mask, or None.
Restore = Callable[[np.ndarray], Piece | None]


@dataclasses.dataclass(frozen=True)
class Reuse:
    """What is known of pieces, by their ids. By default it is nothing.

    A build starts with what the last one knew of the unchanged pieces. It adds to `loaded` and to
    `comparisons`, which it then leaves for the next.

    Attributes:
        labels: What reading their labels gave, as fields of a `Labelled`.
        loaded: The pieces that have been loaded, dropped ones too, without their notes and sound.
        comparisons: What comparing their recordings gave.
        restorers: Read pieces back from the old dataset.
        sounds: Read whole recordings back from it.
    """

    labels: dict[str, dict[str, Any]] = dataclasses.field(default_factory=dict)
    loaded: dict[str, Piece] = dataclasses.field(default_factory=dict)
    comparisons: Comparisons = dataclasses.field(default_factory=Comparisons)
    restorers: Mapping[str, Restore] = dataclasses.field(default_factory=dict)
    sounds: Mapping[str, ReadSamples] = dataclasses.field(default_factory=dict)

    def recall(self, labelled: Labelled) -> Piece | None:
        """Returns what loading a piece gave, without its notes and sound, if that is known."""
        piece = self.loaded.get(labelled.id)
        # Loading depends on the split: only training pieces get stems.
        return piece if piece and piece.split == labelled.split else None

    def restore(self, piece_id: str, masked: np.ndarray) -> Piece | None:
        """Returns a recalled piece whole, or None if the old dataset lacks a part that it needs."""
        restore = self.restorers.get(piece_id)
        return restore(masked) if restore else None
