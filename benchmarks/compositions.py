"""Measures the search for compositions: its links in real files, and its cost on many pieces."""

import collections
import resource
import time

import numpy as np

import mt3_events as me
from mt3_events.corpora.synthetic import compose
from mt3_events.curation.compositions.linking import links
from mt3_events.curation.compositions.run_samples import sample_runs
from mt3_events.curation.linked_groups import group_leaders
from tests.support.disguises import DISGUISES
from tests.support.performances import performed

BARS = 64  # About 1,000 notes.
CROWD = 500


def count_pairs(labels):
    return sum(size * (size - 1) // 2 for size in collections.Counter(labels).values())


def cells(compositions, samples):
    """True pairs are counted within connected groups, and false links one by one."""
    linked = links(samples)
    groups = group_leaders(len(samples), linked)
    found = count_pairs(zip(compositions, groups, strict=True))
    false = sum(compositions[one] != compositions[other] for one, other in linked)
    return f"{found:,} of {count_pairs(compositions):,} | {false} of {len(linked):,}"


def composition_of(file):
    """A file's folder, without POP909's `versions` or ASAP's endings such as `_no_repeat`."""
    folder = file.parent.parent if file.parent.name == "versions" else file.parent
    if folder.name.endswith(("_repeat", "_no_trio")):
        return folder.with_name(folder.name.removesuffix("_repeat").split("_no")[0])
    return folder


def folders(root):
    """The MIDI files of one folder under `root` are one composition."""
    files = sorted(root.rglob("*.mid"))
    samples = [sample_runs(me.read_midi(file, sustain=False)) for file in files]
    compositions = [composition_of(file) for file in files]
    print("\n| Corpus | Files | True pairs found | False links |\n|---|--:|--:|--:|")
    print(f"| {root.name} | {len(files):,} | {cells(compositions, samples)} |", flush=True)


def disguised(folder):
    """Each file is a composition of its own, and gets one changed copy."""
    pieces = [me.read_midi(file, sustain=False) for file in sorted(folder.rglob("*.mid"))]
    originals = [sample_runs(notes) for notes in pieces]
    compositions = 2 * list(range(len(pieces)))
    print("\n| Disguise | True pairs found | False links |\n|---|--:|--:|")
    for disguise in [performed, *DISGUISES]:
        copies = [
            sample_runs(disguise(notes, np.random.default_rng(seed)))
            for seed, notes in enumerate(pieces)
        ]
        print(f"| {disguise.__name__} | {cells(compositions, originals + copies)} |", flush=True)


def generated(number):
    """Returns a composition's seed and its notes, for the piece of this number."""
    if number < CROWD:
        seed = 0
    elif number % 100 == 99:
        seed = number - 1
    else:
        return number, compose(number, BARS)
    return seed, performed(compose(seed, BARS), np.random.default_rng(number))


def scale(sizes=(10_000, 100_000)):
    """A crowd performs one piece, and every hundredth other piece performs the one before it."""
    titles = "Pieces | Run samples (CPU s) | Links (CPU s) | Peak memory (GB)"
    print(f"\n| {titles} | True pairs found | False links |\n|--:|--:|--:|--:|--:|--:|")
    compositions = []
    samples = []
    sampling_seconds = 0
    for size in sizes:
        for number in range(len(samples), size):
            seed, notes = generated(number)
            began = time.process_time()
            samples.append(sample_runs(notes))
            sampling_seconds += time.process_time() - began
            compositions.append(seed)
        began = time.process_time()
        results = cells(compositions, samples)
        linking_seconds = time.process_time() - began
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        costs = f"{sampling_seconds:.0f} | {linking_seconds:.0f} | {peak:.1f}"
        print(f"| {size:,} | {costs} | {results} |", flush=True)
