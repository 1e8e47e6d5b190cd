"""A corpus whose notes are hard to cut into windows."""

import types

import numpy as np

import mt3_events as me
from tests.support import building
from tests.support.tokens import notes


def crowded(seconds, seed):
    """Few pitches on several programs, with some notes that outlast whole records."""
    rng = np.random.default_rng(seed)
    count = seconds * 6
    start = rng.integers(0, seconds * 200, count) / 200
    length = rng.choice([0, 0.004, 0.3, 2.5], count)
    pitch = rng.integers(60, 64, count)
    rows = zip(start, start + length, pitch, rng.integers(1, 128, count), strict=True)
    rows = [(*row, rng.choice([0, 1, 40]), rng.random() < 0.1) for row in rows]
    return notes(*rows, (0.5, seconds, 70, 90, 0), (1, 2, 70, 90, 40))


def build_corpus(root, data_dir):
    """Builds the dataset `crowded`, and returns it with each piece's samples and notes."""
    lengths = {
        "train/a": 50,
        "train/b": 5,
        "validation/c": 35,
        "validation/d": 3,
        "validation/e": 17,
    }
    pieces = {}
    for seed, (name, seconds) in enumerate(lengths.items()):
        samples = building.with_noise(root, name, crowded(seconds, seed), seconds + 2.501)
        pieces[name] = (samples, me.read_midi(root / f"{name}.mid"))
    pieces["test/silent"] = (building.with_noise(root, "test/silent", notes(), 5), notes())
    building.build(root, data_dir, "crowded", num_shards=2)
    return types.SimpleNamespace(pieces=pieces, data_dir=data_dir)
