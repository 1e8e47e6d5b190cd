"""The streams of training examples that are timed. Each is made in a process of its own."""

import numpy as np
import seqio
import tensorflow as tf

import mt3_events as me
from benchmarks import timing
from mt3_events import tasks
from mt3_events.audio.samples import quantise
from mt3_events.stored import built

DATASET = "bench"
TASK = f"{DATASET}_notes_ties_vb1_train"
LENGTHS = {"inputs": 256, "targets": 1024}
_OPTIONS = {"shuffle": False, "seed": 0, "try_in_mem_cache": False}


def ours(data_dir, count=1500, **settings):
    tasks.register(DATASET, data_dir, **settings)
    dataset = seqio.get_mixture_or_task(TASK).get_dataset(LENGTHS, num_epochs=None, **_OPTIONS)
    return timing.steady(dataset, count, warm_up=300)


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


def bare_fft():
    frames = tf.data.Dataset.from_tensors(tf.random.normal([256, 2048])).repeat()
    return timing.steady(frames.map(tf.signal.rfft), 1500, warm_up=300)


def training_entries(data_dir):
    kept = built.BuiltDataset.find(DATASET, data_dir).report().kept
    return [entry for entry in kept if entry["split"] == "train"]


def read_piece(root, entry):
    """The notes in the form that MT3 accepts, and the samples as they are stored."""
    (audio,), scale = quantise(me.read_audio(root / entry["audio"]))
    notes = me.read_midi(root / entry["labels"])
    notes = notes.replace(end=np.maximum(notes.end, notes.start + 1e-9))
    return me.trim_overlaps(notes), audio * np.float32(scale)
