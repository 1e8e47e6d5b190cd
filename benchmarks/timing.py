"""Times two pieces of work in turn, and prints their ratios."""

import contextlib
import dataclasses
import functools
import multiprocessing
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor

import numpy as np

ROUNDS = 5


@dataclasses.dataclass(frozen=True)
class Started:
    """Work with a start that is not timed. The context manager gives the rest of it."""

    context: Callable


class Apart(functools.partial):
    """Makes work in a new process, so that one side's heap and threads do not slow the other."""


def drain(dataset):
    """Returns work that consumes a dataset inside TensorFlow, and counts its examples."""
    import tensorflow as tf

    consume = tf.function(lambda: dataset.reduce(0, _count))
    consume.get_concrete_function()
    return lambda: int(consume())


def steady(dataset, count, warm_up):
    """Returns work on `count` examples of an endless dataset, straight after `warm_up` untimed.

    Each round has a stream of its own, since one that waits would fill its buffers off the clock.
    """
    import tensorflow as tf

    @tf.function(autograph=False)
    def consume(stream, count):
        return tf.while_loop(
            lambda total: total < count,
            lambda total: [_count(total, next(stream))],
            [0],
            parallel_iterations=1,
        )[0]

    @contextlib.contextmanager
    def started():
        stream = iter(dataset)
        consume(stream, tf.constant(warm_up))
        yield lambda: int(consume(stream, tf.constant(count)))

    return Started(started)


def _count(total, example):
    import tensorflow as tf

    sizes = tf.add_n([tf.size(value) for value in tf.nest.flatten(example)])
    return total + tf.minimum(sizes + 1, 1)


def compare(name, theirs, ours, **variants):
    """Prints a row, and one for each variant of ours. The median round counts.

    Each work returns how many items it did.
    """
    our_works = {name: ours, **variants}
    with contextlib.ExitStack() as stack:
        timers = [stack.enter_context(_timer(work)) for work in [theirs, *our_works.values()]]
        rounds = [[timer() for timer in timers] for _ in range(ROUNDS)]
    their_times, *our_times = np.median(rounds, axis=0)
    for title, times in zip(our_works, our_times, strict=True):
        _print_row(title, *their_times, *times)


def _print_row(name, their_cpu, their_wall, our_cpu, our_wall):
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


@contextlib.contextmanager
def _timer(work):
    if not isinstance(work, Apart):
        yield functools.partial(_milliseconds, work)
        return
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        process.submit(_make, work).result()
        yield lambda: process.submit(_time_made).result()


def _make(recipe):
    global _made
    _made = recipe()


def _time_made():
    return _milliseconds(_made)


def _milliseconds(work):
    with work.context() if isinstance(work, Started) else contextlib.nullcontext(work) as timed:
        cpu, wall = time.process_time(), time.perf_counter()
        count = timed()
        cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
    return 1e3 * cpu / count, 1e3 * wall / count
