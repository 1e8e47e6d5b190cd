"""Chooses the few lengths that a stream is padded to."""

import numpy as np
from numpy.typing import ArrayLike

from mt3_events.base.errors import check_count
from mt3_events.sampling.plans import checked_lengths

_CANDIDATES = 1000


def bucket_lengths(lengths: ArrayLike, count: int = 6, longest: int | None = None) -> list[int]:
    """Returns up to `count` ascending lengths that leave the least padding.

    Args:
        lengths: Those of the examples, or of a sample of them.
        count: How many shapes there may be.
        longest: The last length, such as the task's. By default it is the longest example's.
    """
    check_count("count", count)
    given = np.sort(np.maximum(checked_lengths(lengths), 1))
    if longest:
        given = np.minimum(given, longest)
    ends = np.unique(np.append(given, longest or given[-1]))
    ends = ends[::-1][:: len(ends) // _CANDIDATES + 1][::-1]
    held = np.searchsorted(given, ends, "right")
    # The padded tokens of all examples up to each end, and those of a bucket between two ends.
    cost, bucket = held * ends.astype(float), (held - held[:, None]) * ends.astype(float)
    bucket[np.tril_indices(len(ends), -1)] = np.inf
    choices = []
    for _ in range(min(count, len(ends)) - 1):
        totals = cost[:, None] + bucket
        cost = totals.min(axis=0)
        choices.append(totals.argmin(axis=0))
    chosen = [len(ends) - 1]
    for previous in reversed(choices):
        chosen.append(previous[chosen[-1]])
    return sorted(set(ends[chosen].tolist()))
