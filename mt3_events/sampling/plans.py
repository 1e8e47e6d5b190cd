"""Cuts an epoch's examples into batches, and deals those out to the hosts."""

import dataclasses
import heapq

import numpy as np
from numpy.typing import ArrayLike

from mt3_events.base.errors import InputError


@dataclasses.dataclass(frozen=True)
class Plan:
    """The batches of every host, for an epoch or the rest of one.

    Attributes:
        examples: Indices of examples, with those of a batch side by side.
        bounds: [steps, hosts, 2] where each batch starts and stops in `examples`.
    """

    examples: np.ndarray
    bounds: np.ndarray

    @property
    def num_steps(self) -> int:
        """How many batches each host gets."""
        return len(self.bounds)

    @property
    def num_left_over(self) -> int:
        """How many of the examples are in no batch."""
        return len(self.examples) - int(np.diff(self.bounds).sum())

    def batch(self, step: int, host: int) -> list[int]:
        """Returns the examples that one host gets in one step."""
        start, stop = self.bounds[step, host]
        return list(self.examples[start:stop].tolist())

    def seen(self, num_steps: int) -> np.ndarray:
        """Returns the examples that all hosts get in the first steps.

        Batches do not overlap, so a running sum of +1 at each start and -1 at each stop is 1 inside
        them and 0 elsewhere.
        """
        starts, stops = self.bounds[:num_steps].reshape(-1, 2).T
        changes = np.zeros(len(self.examples) + 1, np.int8)
        changes[starts] += 1
        changes[stops] -= 1
        return self.examples[np.cumsum(changes[:-1], dtype=np.int8) > 0]


def checked_lengths(lengths: ArrayLike) -> np.ndarray:
    """Returns the examples' lengths as a new int64 vector, or raises InputError."""
    array = np.asarray(lengths)
    if array.ndim != 1 or array.size == 0 or array.dtype.kind not in "iu" or array.min() < 0:
        raise InputError("lengths must be one whole number from 0 for each example, and not empty")
    return array.astype(np.int64)


def plan_by_budget(
    examples: np.ndarray,
    lengths: np.ndarray,
    max_tokens: int,
    num_hosts: int,
    rng: np.random.RandomState,
) -> Plan:
    """Batches examples of similar length within a budget, and shuffles the batches.

    Args:
        examples: The indices to batch. None may be over the budget.
        lengths: The tokens of every example, by index.
        max_tokens: The most that a batch's size times its longest length may be.
        num_hosts: Each gets as many batches.
        rng: Decides which examples of one length go together, and the order of the batches.

    Returns:
        The plan. It leaves examples out only if there are too few to split the batches further.
    """
    examples = rng.permutation(examples)
    costs = np.maximum(lengths[examples], 1)  # An empty example takes a place too.
    longest = costs.max(initial=0)
    # Keys of the smallest type, since NumPy has a radix sort for those of up to 16 bits.
    shortfalls = (longest - costs).astype(np.min_scalar_type(longest))
    longest_first = np.argsort(shortfalls, kind="stable")

    edges = _batch_edges(shortfalls[longest_first], int(longest), max_tokens)
    edges = _split_for_hosts(edges, num_hosts)
    bounds = np.stack([edges[:-1], edges[1:]], axis=1)
    bounds = bounds[rng.permutation(len(bounds))]
    num_steps = len(bounds) // num_hosts
    return Plan(examples[longest_first], bounds[: num_steps * num_hosts].reshape(-1, num_hosts, 2))


def plan_full_batches(
    examples: np.ndarray, batch_size: int, num_hosts: int, rng: np.random.RandomState
) -> Plan:
    """Shuffles examples into batches of exactly one size, and leaves the remainder out."""
    num_steps = len(examples) // (batch_size * num_hosts)
    starts = np.arange(num_steps * num_hosts).reshape(-1, num_hosts) * batch_size
    return Plan(rng.permutation(examples), np.stack([starts, starts + batch_size], axis=-1))


def _batch_edges(shortfalls: np.ndarray, longest: int, max_tokens: int) -> np.ndarray:
    """Returns where each batch starts, and then where the last one stops.

    `shortfalls` ascend, and say how much shorter than `longest` each example is. So a batch's first
    example sets its size, and all the batches that start at one length can be cut at once.
    """
    num_examples = len(shortfalls)
    edges = []
    start = 0
    while start < num_examples:
        batch_size = max_tokens // (longest - int(shortfalls[start]))
        first_shorter = np.searchsorted(shortfalls, shortfalls[start], "right")
        starts = np.arange(start, first_shorter, batch_size)
        edges.append(starts)
        start = int(starts[-1]) + batch_size
    return np.concatenate([*edges, [num_examples]])


def _split_for_hosts(edges: np.ndarray, num_hosts: int) -> np.ndarray:
    """Halves the largest batches until every host gets as many, if there are examples enough."""
    num_batches = len(edges) - 1
    num_examples = edges[-1]
    num_missing = -num_batches % num_hosts  # Up to the next multiple.
    if num_missing == 0 or num_batches + num_missing > num_examples:
        return edges

    sizes = np.diff(edges)
    largest = np.argsort(-sizes, stable=True)[:num_missing]
    # A heap gives its least entry, so the sizes in it are negated.
    heap = [(-int(sizes[batch]), int(edges[batch])) for batch in largest]
    heapq.heapify(heap)
    new_edges = []
    for _ in range(num_missing):
        negated_size, start = heapq.heappop(heap)
        size = -negated_size
        half = size // 2
        new_edges.append(start + half)
        heapq.heappush(heap, (-half, start))
        heapq.heappush(heap, (-(size - half), start + half))
    return np.sort(np.append(edges, new_edges))
