"""Times `find_repeats` beside a suffix array with LCP, and at ten times the size."""

import concurrent.futures
import resource
import sys
import time

import numpy as np
import pydivsufsort

from benchmarks import timing
from mt3_events.dedup import find_repeats

LENGTH = 100
SUFFIXES = (".html", ".txt", ".js", ".c", ".h", ".py")


def read(folder, size):
    """Yields text files, in order, up to `size` bytes."""
    for path in sorted(p for p in folder.rglob("*") if p.suffix in SUFFIXES and p.is_file()):
        data = path.read_bytes()[:size]
        size -= len(data)
        yield data
        if not size:
            return
    sys.exit(f"{folder} holds too little text; {size} more bytes are needed")


def suffix_array(text):
    order = pydivsufsort.divsufsort(text)
    return order, pydivsufsort.kasai(text, order)


def check(text):
    """Neighbours in the suffix array that share LENGTH bytes are the repeated windows."""
    order, shared = suffix_array(text)
    pairs = np.flatnonzero(shared >= LENGTH)
    starts = np.zeros(len(text), np.int32)
    starts[order[pairs]] = starts[order[pairs + 1]] = 1
    covering = np.cumsum(starts, dtype=np.int32)
    covering[LENGTH:] -= covering[:-LENGTH].copy()
    theirs = np.flatnonzero(np.diff(covering > 0, prepend=False, append=False)).reshape(-1, 2)
    timing.require(np.array_equal(theirs, find_repeats([text], LENGTH, "none")[0]), "the spans")


def alone(folder, size, budget):
    """Returns CPU seconds, the process's peak bytes and the share that is repeated."""
    documents = read(folder, size) if budget else list(read(folder, size))
    began = time.process_time()
    found = find_repeats(documents, LENGTH, **({"memory_budget": budget} if budget else {}))
    seconds = time.process_time() - began
    repeated = sum(stop - first for spans in found for first, stop in spans)
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024, repeated / size


def scale(folder):
    print("\n| Text | CPU s | Peak memory (GB) | Repeated |\n|---|--:|--:|--:|")
    for name, size, budget in [
        ("100 MB", 10**8, None),
        ("1 GB, held by the caller", 10**9, None),
        ("1 GB, streamed, with a budget of 0.5 GB", 10**9, 5 * 10**8),
    ]:
        with concurrent.futures.ProcessPoolExecutor(1) as fresh:
            seconds, peak, share = fresh.submit(alone, folder, size, budget).result()
        print(f"| {name} | {seconds:.1f} | {peak / 1e9:.2f} | {share:.0%} |", flush=True)


def compare(folder):
    documents = list(read(folder, 10**8))
    text = b"".join(documents)
    check(text)
    timing.compare(
        "Repeats in 100 MB of text, against a suffix array with LCP",
        lambda: bool(suffix_array(text)),
        lambda: bool(find_repeats(documents, LENGTH)),
    )
