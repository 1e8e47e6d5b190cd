import collections
import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mt3_events.base.errors import InputError
from mt3_events.dedup import anchors, find_overlap, find_repeats, hashing, matching, search
from mt3_events.dedup.search import Search


def windows(document, length):
    return [tuple(document[i : i + length]) for i in range(len(document) - length + 1)]


def spans_of(starts, length):
    """Joins the windows at these ascending starts where they overlap or touch."""
    spans = []
    for start in starts:
        if spans and start <= spans[-1][1]:
            spans[-1] = (spans[-1][0], start + length)
        else:
            spans.append((start, start + length))
    return spans


def brute_force(documents, length, keep):
    totals = collections.Counter(w for document in documents for w in windows(document, length))
    seen = set()
    result = []
    for document in documents:
        starts = []
        for start, window in enumerate(windows(document, length)):
            if window in seen or (keep == "none" and totals[window] > 1):
                starts.append(start)
            seen.add(window)
        result.append(spans_of(starts, length))
    return result


@st.composite
def corpora(draw):
    """Documents that are pasted together from a few phrases, so that they repeat."""
    alphabet = draw(st.sampled_from([[0], [0, 1], [0, 1, 255], [1, 257, -1, 2**40, 2**32 + 1]]))
    phrases = draw(st.lists(st.lists(st.sampled_from(alphabet), max_size=25), min_size=1))
    pasted = st.lists(st.sampled_from(phrases), max_size=8)
    return [sum(parts, []) for parts in draw(st.lists(pasted, max_size=6))]  # noqa: RUF017


def strain(patch, mode):
    """Makes small inputs take the paths of large ones."""
    if mode != "plain":
        patch.setattr(Search, "block_size", 40)
        patch.setattr(anchors, "_CHUNK_SYMBOLS", 16)
        patch.setattr(matching, "_BATCH_SYMBOLS", 64)
        patch.setattr(search, "_RUNS_IN_CACHE", 20)
    if mode == "files":
        patch.setattr(Search, "_fits_in_memory", lambda self: False)
    if mode == "collisions":  # Only one bit of each hash is left.
        real = hashing.window_hashes
        patch.setattr(hashing, "window_hashes", lambda *args: real(*args) >> 63 << 63)
    if mode == "passes":  # Only a few windows fit in memory at once.
        real = matching.equal_windows
        patch.setattr(matching, "equal_windows", lambda runs, _: real(runs, 2000))


MODES = pytest.mark.parametrize("mode", ["plain", "blocks", "files", "collisions", "passes"])


@MODES
@given(corpora(), st.integers(1, 20), st.sampled_from(["first", "none"]))
def test_equals_brute_force(mode, documents, length, keep):
    with pytest.MonkeyPatch.context() as patch:
        strain(patch, mode)
        assert find_repeats(documents, length, keep) == brute_force(documents, length, keep)


@MODES
@given(corpora(), st.integers(1, 20), st.integers(0, 3))
def test_overlap_equals_brute_force(mode, documents, length, split):
    known = {w for other in documents[:split] for w in windows(other, length)}
    expected = [
        spans_of([i for i, w in enumerate(windows(document, length)) if w in known], length)
        for document in documents[split:]
    ]
    with pytest.MonkeyPatch.context() as patch:
        strain(patch, mode)
        assert find_overlap(documents[split:], documents[:split], length) == expected


def test_only_the_shared_part_is_cut():
    documents = [b"aaa0123456789bbb", b"cc0123456789dd"]
    assert find_repeats(documents, 10) == [[], [(2, 12)]]
    assert find_repeats(iter(documents), 10, "none") == [[(3, 13)], [(2, 12)]]
    assert find_repeats(documents, 11) == [[], []]


def test_one_symbol_millions_of_times():
    assert find_repeats([bytes(5_000_000)], 100) == [[(1, 5_000_000)]]


SEARCH_WITHIN_A_BUDGET = """
import json, tracemalloc
import numpy as np
from mt3_events.dedup import find_repeats

documents = (np.random.default_rng(seed % 150).bytes(100_000) for seed in range(200))
tracemalloc.start()
repeats = find_repeats(documents, 100, memory_budget=2**24)
print(json.dumps([repeats, tracemalloc.get_traced_memory()[1]]))
"""


def test_the_budget_holds():
    # In a process of its own: tracemalloc also counts other tests' threads, and Python's own
    # tables, which take megabytes to grow once TensorFlow is loaded.
    output = subprocess.check_output([sys.executable, "-c", SEARCH_WITHIN_A_BUDGET])
    repeats, peak = json.loads(output)
    assert repeats == [[]] * 150 + [[[0, 100_000]]] * 50
    assert peak < 2**24


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ((["text"], 2), TypeError, "Document 0 is a str"),
        (([b"", [0.5]], 2), TypeError, "Document 1 is float64"),
        ((b"one document", 2), TypeError, r"Document 0 is int64 of shape \(\)"),
        (([[2**63]], 1), ValueError, "Document 0 holds 9223372036854775808"),
        (([b"a"], 0), InputError, "min_length must be a positive integer"),
        (([b"a"], 1, "last"), InputError, "first, none"),
    ],
)
def test_mistakes(arguments, error, message):
    with pytest.raises(error, match=message):
        find_repeats(*arguments)
