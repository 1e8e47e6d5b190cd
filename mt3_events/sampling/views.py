"""Views over anything with a length and integer indices. They read an item only when asked."""

import bisect
import itertools
import math
import operator
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from mt3_events.base.errors import InputError
from mt3_events.sampling import orders


class View(Sequence[Any]):
    """The items of `sources`, end to end, or those of them at `indices`."""

    def __init__(self, name: str, sources: Iterable[Any], **settings: Any) -> None:
        self._name, self._settings, self.sources = name, settings, list(sources)
        self._edges = [0, *itertools.accumulate(map(len, self.sources))]
        self.indices: np.ndarray | None = None

    def __len__(self) -> int:
        return self._edges[-1] if self.indices is None else len(self.indices)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[at] for at in range(len(self))[index]]
        at = checked_index(index, len(self))
        at = at if self.indices is None else int(self.indices[at])
        source = bisect.bisect(self._edges, at) - 1
        return self.sources[source][at - self._edges[source]]

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def __repr__(self) -> str:
        settings = ", ".join(f"{key}={value!r}" for key, value in self._settings.items())
        lines = (line for source in self.sources for line in _described(source).splitlines())
        return "\n  ".join([f"{self._name}({settings}): {len(self):,} items", *lines])

    @property
    def lengths(self) -> np.ndarray:
        """The items' lengths, if every source has `lengths`."""
        joined = np.concatenate([np.zeros(0, np.int64), *(s.lengths for s in self.sources)])
        return joined if self.indices is None else joined[self.indices]


def checked_index(index: Any, size: int) -> int:
    if not -size <= (index := operator.index(index)) < size:
        raise IndexError(f"There is no item {index} among {size}")
    return int(index % size)


def leaves(source: Any) -> list[Any]:
    if isinstance(source, View):
        return [leaf for inner in source.sources for leaf in leaves(inner)]
    return [source]


def origins(source: Any) -> np.ndarray:
    """Returns each item's index among the items of all `leaves`, end to end."""
    if not isinstance(source, View):
        return np.arange(len(source))
    firsts = np.cumsum([0, *(sum(map(len, leaves(inner))) for inner in source.sources)])
    parts = (origins(inner) + first for inner, first in zip(source.sources, firsts, strict=False))
    joined = np.concatenate([firsts[:0], *parts])
    return joined if source.indices is None else joined[source.indices]


def concat(sources: Iterable[Any]) -> View:
    """Returns the sources end to end."""
    return View("concat", sources)


def interleave(
    sources: Iterable[Any],
    probabilities: Sequence[float] | None = None,
    seed: int = 42,
    stopping_strategy: str = "first_exhausted",
) -> View:
    """Takes items from the sources in turn or at random, as Hugging Face's `datasets` does.

    Args:
        sources: None may be empty, unless its probability is 0.
        probabilities: Weights, which need not add up to 1. A source of weight 0 is left out.
        seed: Fixes the draws.
        stopping_strategy: `first_exhausted` stops when one source is used up. `all_exhausted`
            starts each again until all are.
    """
    weights = None if probabilities is None else np.asarray(probabilities, float).tolist()
    settings = {"probabilities": weights, "seed": seed, "stopping_strategy": stopping_strategy}
    view = View("interleave", sources, **settings)
    sizes = np.array([len(source) for source in view.sources], np.int64)
    view.indices = orders.interleaved(sizes, weights, seed, stopping_strategy)
    return view


def subset(source: Any, portion: float, shuffle: bool = True, seed: int = 42) -> View:
    """Returns a portion of the items, rounded down: random ones, or else the first."""
    if not 0 <= portion <= 1:
        raise InputError(f"portion is {portion}; use 0 to 1, or shuffled_concat to oversample")
    view = View("subset", [source], portion=portion, shuffle=shuffle, seed=seed)
    order = orders.generator(seed).permutation(len(view)) if shuffle else np.arange(len(view))
    view.indices = order[: _count(len(view), portion)].copy()
    return view


def shuffled_concat(sources: Iterable[Any], portion: float = 1.0, seed: int = 42) -> View:
    """Returns a portion of all the items, shuffled. Above 1, all come again in a new order."""
    view = View("shuffled_concat", sources, portion=portion, seed=seed)
    if not 0 <= portion * max(len(view), 1) <= orders.MAX_ITEMS:
        raise InputError(f"portion is {portion}; a view holds 0 to {orders.MAX_ITEMS:,} items")
    rng, count = orders.generator(seed), _count(len(view), portion)
    passes = [rng.permutation(len(view)) for _ in range(count // max(len(view), 1) + 1)]
    view.indices = np.concatenate(passes)[:count]
    return view


def _count(size: int, portion: float) -> int:
    return math.floor(round(size * portion, 6))  # 100 * 0.29 is just under 29.


def _described(source: Any) -> str:
    if isinstance(source, View):
        return repr(source)
    return f"{getattr(source, 'description', type(source).__name__)}: {len(source):,} items"
