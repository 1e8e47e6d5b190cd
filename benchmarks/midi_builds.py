"""Builds ever more MIDI files without audio, and prints the cost of an hour of music."""

import argparse
import pathlib
import tempfile
import time

import numpy as np

import mt3_events as me
from benchmarks.scaling import measured
from mt3_events.stored.built import BuiltDataset

COPY_EVERY = 10


def varied(notes, seed):
    """Returns other music with a piece's rhythm, instruments and repeats."""
    rng = np.random.default_rng(seed)
    steps = rng.integers(-6, 7, (notes.track.max() + 1, 128))[notes.track, notes.pitch]
    pitch = np.where(notes.is_drum, notes.pitch, (notes.pitch + steps).clip(0, 127))
    stretch = rng.uniform(0.8, 1.25)
    moved = notes.replace(start=notes.start * stretch, end=notes.end * stretch, pitch=pitch)
    return me.trim_overlaps(moved)


def write(root, originals, count):
    """Writes so many pieces, of which every tenth repeats the one before."""
    root.mkdir()
    for number in range(count):
        seed = number - (number % COPY_EVERY == 1)
        me.write_midi(varied(originals[seed % len(originals)], seed), root / f"{number}.mid")


def figures(folder, counts):
    originals = [me.read_midi(file) for file in sorted(folder.rglob("*.mid"))]
    print("\n| Pieces | Hours stored | Dropped | Seconds | An hour: seconds | MB | Peak (GB) |")
    print("|--:|--:|--:|--:|--:|--:|--:|")
    for count in counts:
        with tempfile.TemporaryDirectory() as name:
            write(root := pathlib.Path(name, "in"), originals, count)
            began = time.perf_counter()
            _, peak = measured("-m", "mt3_events", "build", root, "--name", "a", "--data-dir", name)
            seconds = time.perf_counter() - began
            dataset = BuiltDataset.find("a", name)
            hours = sum(split["seconds"] for split in dataset.splits.values()) / 3600
            megabytes = sum(file.stat().length for file in dataset.folder.iterdir()) / 1e6
            cells = [f"{count:,}", f"{hours:.0f}", len(dataset.report().dropped), f"{seconds:.0f}"]
            cells += [f"{seconds / hours:.2f}", f"{megabytes / hours:.1f}", peak]
            print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("multitrack", type=pathlib.Path, help="MIDI files to vary")
    parser.add_argument("--pieces", type=int, nargs="+", default=[2000, 20_000])
    args = parser.parse_args()
    figures(args.multitrack, args.pieces)
