"""What an epoch is made of. It visits each *slot* once, and draws a start within the slot."""

import bisect
import itertools
import math
from collections.abc import Sequence

import numpy as np

from mt3_events.sampling.stream.places import Place
from mt3_events.sampling.stream.starts import Starts


class EvenSlots:
    """Equal parts of a line on which each dataset's starts take up a share by its rate.

    There is a slot for each window's length of audio. Within a dataset every start is as likely,
    and an epoch covers it more evenly than independent draws would.
    """

    def __init__(self, datasets: Sequence[Starts], rates: Sequence[float], window_frames: int):
        self._datasets = datasets
        self._edges = [0.0, *itertools.accumulate(rate / sum(rates) for rate in rates)]
        self.count = math.ceil(sum(starts.count for starts in datasets) / window_frames)

    def place(self, slot: int, fraction: float) -> Place:
        """Returns the start that lies this far, from 0 to 1, through a slot."""
        point = (slot + fraction) / self.count
        number = min(bisect.bisect(self._edges, point), len(self._datasets)) - 1
        first, stop = self._edges[number : number + 2]
        return self._datasets[number].at((point - first) / (stop - first))

    def draw(self, rng: np.random.Generator, dataset: str | None) -> Place:
        """Draws a start from the named dataset, or else from any at their rates."""
        for starts in self._datasets:
            if starts.reader.name == dataset:
                return starts.at(rng.random())
        return self.place(int(rng.integers(self.count)), rng.random())


class RecordSlots:
    """A list of records, such as a recipe gives. A record has a slot each time that it is listed.

    Args:
        datasets: The starts of each dataset.
        items: [slots, 2], the number of each slot's dataset, and of its record there.
    """

    def __init__(self, datasets: Sequence[Starts], items: np.ndarray) -> None:
        self._datasets = datasets
        self._items = items
        self.count = len(items)

    def place(self, slot: int, fraction: float) -> Place:
        """Returns the start that lies this far, from 0 to 1, through a slot's record."""
        dataset, record = self._items[slot].tolist()
        return self._datasets[dataset].in_record(record, fraction)

    def draw(self, rng: np.random.Generator, dataset: str | None) -> Place:
        """Draws a start from any of the records, whatever its dataset."""
        return self.place(int(rng.integers(self.count)), rng.random())

    def slots_of(self, dataset: str, piece: int, first_frame: int) -> np.ndarray:
        """Returns the slots of the stored record that starts at this frame."""
        for number, starts in enumerate(self._datasets):
            if starts.reader.name == dataset:
                item = (number, starts.reader.record_at(piece, first_frame))
                return np.flatnonzero((self._items == item).all(axis=1))
        return np.arange(0)
