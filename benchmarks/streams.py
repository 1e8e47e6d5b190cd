"""The streams of training examples that are timed. Each is made in a process of its own."""

import numpy as np
import seqio
import tensorflow as tf

import mt3_events as me
from benchmarks import timing
from mt3_events import sampling, tasks
from mt3_events.audio.samples import quantise
from mt3_events.stored import built

DATASET = "bench"
TASK = f"{DATASET}_notes_ties_vb1_train"
LENGTHS = {"inputs": 256, "targets": 1024}
_OPTIONS = {"shuffle": False, "seed": 0, "try_in_mem_cache": False}
_HEAP = []


def ours(data_dir, count=3000, large_heap=False, **settings):
    if large_heap:
        _fill_heap()
    tasks.register(DATASET, data_dir, **settings)
    dataset = seqio.get_mixture_or_task(TASK).get_dataset(LENGTHS, num_epochs=None, **_OPTIONS)
    return timing.steady(dataset, count, warm_up=300)


def ours_by_index(data_dir, **settings):
    """`Examples` in batches of 16, as a loader's worker reads it."""
    examples = sampling.Examples(TASK, data_dir, **settings)
    batches = [range(first, first + 16) for first in range(0, 3200, 16)]
    return lambda: sum(len(examples.__getitems__(batch)) for batch in batches)


def _fill_heap():
    """Holds 1.5 GB, in TensorFlow's cache and in Python's objects, with holes between them."""
    sizes = np.random.default_rng(0).integers(100, 100_000, 4000)
    arrays = [np.ones(size, np.float32) for size in sizes]
    cached = tf.data.Dataset.from_tensor_slices(sizes).map(tf.ones, num_parallel_calls=2).cache()
    timing.drain(cached)()
    _HEAP.extend([arrays[::2], cached, [{"number": number} for number in range(1_500_000)]])


def cached_peer(checkout, cache_dir, mix=None):
    from benchmarks import peer

    seqio.add_global_cache_dirs([cache_dir])
    task = peer.task(peer.load(checkout), [], mix)
    dataset = task.get_dataset(LENGTHS, use_cached=True, num_epochs=None, **_OPTIONS)
    return timing.steady(dataset, *((100, 60) if mix else (400, 100)))


def uncached_peer(checkout, root, data_dir):
    """Whole passes, since MT3 does most of its work at the start of a piece."""
    from benchmarks import peer

    pieces = [read_piece(root, entry) for entry in training_entries(data_dir)]
    return timing.drain(peer.task(peer.load(checkout), pieces).get_dataset(LENGTHS, **_OPTIONS))


def training_entries(data_dir):
    kept = built.BuiltDataset.find(DATASET, data_dir).report().kept
    return [entry for entry in kept if entry["split"] == "train"]


def read_piece(root, entry):
    """The notes in the form that MT3 accepts, and the samples as they are stored."""
    (audio,), scale = quantise(me.read_audio(root / entry["audio"]))
    notes = me.read_midi(root / entry["labels"])
    notes = notes.replace(end=np.maximum(notes.end, notes.start + 1e-9))
    return me.trim_overlaps(notes), audio * np.float32(scale)
