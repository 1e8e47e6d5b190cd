"""What an epoch is made of. It visits each *part* of the data once, and draws a start in it."""

import bisect
import itertools
import math
from collections.abc import Sequence

import numpy as np

from mt3_events.sampling.stream.start_frames import StartFrames
from mt3_events.sampling.stream.window_start import WindowStart


class EvenEpoch:
    """Equal parts of a line on which each dataset's starts take up a share by its rate.

    There is a part for each window's length of audio. Within a dataset every start is as likely,
    and an epoch covers it more evenly than independent draws would.
    """

    def __init__(self, datasets: Sequence[StartFrames], rates: Sequence[float], window_frames: int):
        self._datasets = datasets
        self._edges = [0.0, *itertools.accumulate(rate / sum(rates) for rate in rates)]
        self.count = math.ceil(sum(starts.count for starts in datasets) / window_frames)

    def start_in(self, part: int, fraction: float) -> WindowStart:
        """Returns the start that lies this far, from 0 to 1, through a part."""
        point = (part + fraction) / self.count
        number = min(bisect.bisect(self._edges, point), len(self._datasets)) - 1
        first, stop = self._edges[number : number + 2]
        return self._datasets[number].at((point - first) / (stop - first))

    def draw(self, rng: np.random.Generator, dataset: str | None) -> WindowStart:
        """Draws a start from the named dataset, or else from any at their rates."""
        for starts in self._datasets:
            if starts.reader.name == dataset:
                return starts.at(rng.random())
        return self.start_in(int(rng.integers(self.count)), rng.random())


class RecipeEpoch:
    """The records that a recipe lists. A record is a part each time that it is listed.

    Args:
        datasets: The starts of each dataset.
        items: [parts, 2], the number of each part's dataset, and of its record there.
    """

    def __init__(self, datasets: Sequence[StartFrames], items: np.ndarray) -> None:
        self._datasets = datasets
        self._items = items
        self.count = len(items)

    def start_in(self, part: int, fraction: float) -> WindowStart:
        """Returns the start that lies this far, from 0 to 1, through a part's record."""
        dataset, record = self._items[part].tolist()
        return self._datasets[dataset].in_record(record, fraction)

    def draw(self, rng: np.random.Generator, dataset: str | None) -> WindowStart:
        """Draws a start from any of the records, whatever its dataset."""
        return self.start_in(int(rng.integers(self.count)), rng.random())
