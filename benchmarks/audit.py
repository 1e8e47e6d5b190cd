"""Measures the audit: what it finds in real files, and its time on many generated ones."""

import pathlib
import resource
import tempfile
import time

import numpy as np

import mt3_events as me
from mt3_events.curation.auditing import audit
from tests.support.disguises import DISGUISES, joined, tune

NOTES, CROWD = 1000, 1000


def pairs(root):
    return {frozenset((pair["a"], pair["b"])) for pair in audit(root).to_json()["pairs"]}


def disguised(folder):
    """Pairs of different songs count as false, unless the plain files are a pair too."""
    files = sorted(folder.rglob("*.mid"))
    related = {frozenset(pathlib.Path(name).name for name in pair) for pair in pairs(folder)}
    print("\n| Disguise | Found | False pairs |\n|---|--:|--:|")
    for disguise in DISGUISES:
        with tempfile.TemporaryDirectory() as name:
            for seed, file in enumerate(files):
                notes = me.read_midi(file, sustain=False)
                me.write_midi(notes, f"{name}/a{file.name}")
                me.write_midi(disguise(notes, np.random.default_rng(seed)), f"{name}/b{file.name}")
            songs = [frozenset(piece[1:] for piece in pair) for pair in pairs(pathlib.Path(name))]
        found, false = (sum(len(s) == size and s not in related for s in songs) for size in (1, 2))
        print(f"| {disguise.__name__} | {found} of {len(files)} | {false} |", flush=True)


def scale(sizes):
    """Every hundredth piece is a copy in another key, and a thousand share one passage."""
    print("\n| Pieces | Wall s | Peak memory (GB) | Copies found | Pairs |\n|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as name:
        for first, size in zip([0, *sizes], sizes, strict=False):
            for number in range(first, size):
                notes = tune(number - (number % 100 == 99), NOTES)
                if number % 100 == 99:
                    notes = notes.replace(pitch=notes.pitch + 2)
                elif number < CROWD * 1.01:
                    notes = joined(notes[:800], tune(2**31, 200))
                me.write_midi(notes, f"{name}/{number}.mid")
            began = time.perf_counter()
            found = pairs(pathlib.Path(name))
            seconds = time.perf_counter() - began
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
            copies = sum({str(n - 1), str(n)} in found for n in range(99, size, 100))
            cells = f"{seconds:.0f} | {peak:.1f} | {copies} of {size // 100} | {len(found):,}"
            print(f"| {size:,} | {cells} |", flush=True)
