"""Cuts examples into batches."""

import dataclasses
import heapq

import numpy as np
from numpy.typing import ArrayLike

from mt3_events.base.errors import InputError


@dataclasses.dataclass(frozen=True)
class Plan:
    """Examples, and [steps, hosts, 2] bounds of the batches among them."""

    examples: np.ndarray
    bounds: np.ndarray

    def batch(self, step: int, host: int) -> list[int]:
        first, stop = self.bounds[step, host]
        return list(self.examples[first:stop].tolist())

    def seen(self, steps: int) -> np.ndarray:
        """Returns the examples that all hosts get in the first steps."""
        first, stop = self.bounds[:steps].reshape(-1, 2).T
        change = np.zeros(len(self.examples) + 1, np.int8)
        change[first] += 1
        change[stop] -= 1
        return self.examples[np.cumsum(change[:-1], dtype=np.int8) > 0]


def checked_lengths(lengths: ArrayLike) -> np.ndarray:
    given = np.asarray(lengths)
    if given.ndim != 1 or not given.size or given.dtype.kind not in "iu" or given.min() < 0:
        raise InputError("lengths must be one whole number from 0 for each example, and not empty")
    return given.astype(np.int64)


def plan(
    examples: np.ndarray, lengths: np.ndarray, budget: int, hosts: int, rng: np.random.RandomState
) -> Plan:
    """Sorts shuffled examples from the longest, so a batch's first example sets its size."""
    examples = rng.permutation(examples)
    sizes = np.maximum(lengths[examples], 1)
    keys = (sizes.max(initial=0) - sizes).astype(np.min_scalar_type(sizes.max(initial=0)))
    order = np.argsort(keys, kind="stable")  # A radix sort, for up to 16 bits.
    examples, keys = examples[order], keys[order]
    firsts, at = [np.zeros(0, np.int64)], 0
    while at < len(examples):
        count = budget // int(sizes[order[at]])
        firsts.append(np.arange(at, np.searchsorted(keys, keys[at], "right"), count))
        at = int(firsts[-1][-1]) + count
    edges = _evened(np.append(np.concatenate(firsts), len(examples)), hosts)
    bounds = np.stack([edges[:-1], edges[1:]], axis=1)[rng.permutation(len(edges) - 1)]
    return Plan(examples, bounds[: len(bounds) // hosts * hosts].reshape(-1, hosts, 2))


def _evened(edges: np.ndarray, hosts: int) -> np.ndarray:
    """Halves the largest batches until every host gets as many, if there are examples enough."""
    missing = -(len(edges) - 1) % hosts
    if not missing or len(edges) - 1 + missing > edges[-1]:
        return edges
    counts = np.diff(edges)
    largest = sorted(
        (-int(counts[i]), int(edges[i])) for i in np.argsort(-counts, stable=True)[:missing]
    )
    cuts = []
    for _ in range(missing):
        minus_count, first = heapq.heappop(largest)
        half = -minus_count // 2
        cuts.append(first + half)
        heapq.heappush(largest, (-half, first))
        heapq.heappush(largest, (minus_count + half, first + half))
    return np.sort(np.append(edges, cuts))
