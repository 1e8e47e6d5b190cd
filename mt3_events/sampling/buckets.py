"""Chooses the few lengths that a stream is padded to."""

import numpy as np
from numpy.typing import ArrayLike

from mt3_events.base.errors import check_count
from mt3_events.sampling.plans import checked_lengths

# The search takes the square of the number of candidate lengths.
_MAX_CANDIDATES = 1000


def bucket_lengths(lengths: ArrayLike, count: int = 6, longest: int | None = None) -> list[int]:
    """Chooses the lengths to pad examples to that leave the least padding.

    Each example is padded to the first of them that holds it. With 1,000 or more different lengths,
    only an evenly thinned selection of them is tried.

    Args:
        lengths: [examples] the number of tokens in each example, or in each of a sample.
        count: How many lengths, and so shapes of batches, there may be.
        longest: The last length, such as the task's. Longer examples count as cut to it. By
            default it is the longest example's.

    Returns:
        Up to `count` ascending lengths.

    Raises:
        InputError: `lengths` is empty or not whole numbers from 0, or `count` is below 1.
    """
    check_count("count", count)
    sorted_lengths = np.sort(np.maximum(checked_lengths(lengths), 1))
    if longest:
        sorted_lengths = np.minimum(sorted_lengths, longest)
    candidates = np.unique(np.append(sorted_lengths, longest or sorted_lengths[-1]))
    # Thinned from the top, so that the longest stays.
    stride = len(candidates) // _MAX_CANDIDATES + 1
    candidates = np.flip(candidates[::-stride])
    chosen = _cheapest_ends(sorted_lengths, candidates, count)
    return sorted(set(candidates[chosen].tolist()))


def _cheapest_ends(sorted_lengths: np.ndarray, candidates: np.ndarray, count: int) -> list[int]:
    """Returns the indices of the candidates at which the best buckets end, some perhaps twice.

    A cost is a number of tokens with their padding. The best buckets up to a candidate are its own
    bucket after the best, one fewer, up to some earlier candidate. So each round adds one bucket.
    """
    num_held = np.searchsorted(sorted_lengths, candidates, "right")
    padded_length = candidates.astype(float)
    # [i, j] is the cost of the examples above candidate i, up to and padded to candidate j.
    bucket_cost = (num_held - num_held[:, None]) * padded_length
    bucket_cost[np.tril_indices(len(candidates), -1)] = np.inf

    best_cost = num_held * padded_length  # With one bucket.
    previous_ends = []
    for _ in range(min(count, len(candidates)) - 1):
        costs = best_cost[:, None] + bucket_cost
        best_cost = costs.min(axis=0)
        previous_ends.append(costs.argmin(axis=0))

    ends = [len(candidates) - 1]
    for previous_end in reversed(previous_ends):
        ends.append(previous_end[ends[-1]])
    return ends
