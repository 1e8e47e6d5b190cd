"""Interleaving, one example at a time."""

import itertools

import numpy as np


def interleaved(sizes, probabilities, seed, strategy):
    rng, starts = np.random.default_rng(seed), [0, *itertools.accumulate(sizes)]
    finished, at, indices = any if strategy == "first_exhausted" else all, [0] * len(sizes), []
    used_up = [False] * len(sizes)
    while True:
        for source in rng.choice(len(sizes), 1000, p=probabilities).tolist():
            indices.append(starts[source] + at[source])
            at[source] += 1
            if at[source] == sizes[source]:
                at[source], used_up[source] = 0, True
                if finished(used_up):
                    return indices
