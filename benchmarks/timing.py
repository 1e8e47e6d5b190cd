"""Times two pieces of work in turn, and prints their ratios."""

import statistics
import sys
import time

import numpy as np

ROUNDS = 3


def drain(dataset):
    """Returns work that consumes a dataset inside TensorFlow, and counts its examples."""
    import tensorflow as tf

    def count(total, example):
        sizes = tf.add_n([tf.size(value) for value in tf.nest.flatten(example)])
        return total + tf.minimum(sizes + 1, 1)

    consume = tf.function(lambda: dataset.reduce(0, count))
    consume.get_concrete_function()
    return lambda: int(consume())


def steady(dataset, count):
    """Returns work on `count` examples of an endless dataset, less the cost of starting it."""
    work = drain(dataset.take(count + count // 4))
    work.start = drain(dataset.take(count // 4))
    return work


def compare(name, theirs, ours):
    """Prints a row. Each work returns how many items it did; the median round counts."""
    rounds = [[_milliseconds(work) for work in (theirs, ours)] for _ in range(ROUNDS)]
    (their_cpu, their_wall), (our_cpu, our_wall) = (
        [statistics.median(row[side][clock] for row in rounds) for clock in (0, 1)]
        for side in (0, 1)
    )
    cells = [
        f"{their_cpu:.1f}",
        f"{our_cpu:.{3 if our_cpu < 1000 else 6}g}",
        f"{their_cpu / our_cpu:.3g}",
    ]
    print(f"| {name} | {' | '.join(cells)} | {their_wall / our_wall:.3g} |", flush=True)


def require(agree, what):
    if not agree:
        sys.exit(f"The outputs differ: {what}")


def heading():
    print("\n| Work | Peer (CPU ms) | mt3_events (CPU ms) | CPU ratio | Wall ratio |")
    print("|---|--:|--:|--:|--:|")


def _milliseconds(work):
    def measure(part):
        cpu, wall = time.process_time(), time.perf_counter()
        count = part()
        return np.array([count, time.process_time() - cpu, time.perf_counter() - wall])

    count, *seconds = measure(work) - measure(getattr(work, "start", lambda: 0))
    return 1e3 * np.array(seconds) / count
