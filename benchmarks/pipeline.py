"""Times the main path beside magenta/mt3, after checking that their outputs agree."""

import contextlib
import functools
import sys
import tempfile

import numpy as np
import seqio
import tensorflow as tf

import mt3_events as me
from benchmarks import peer, starting, streams, timing
from benchmarks.timing import require
from mt3_events import bpe, preprocessors, run_length_encoding, tasks
from mt3_events.datasets import corpus

CODEC = me.build_codec(me.VocabularyConfig(num_velocity_bins=1))
WINDOWS = 200
FAINT = -5  # Below this log-mel, the rounding of any float32 FFT shows.


def chain(steps, dataset):
    return functools.reduce(lambda ds, step: step(ds), steps, dataset)


def targets(dataset):
    return [example["targets"].tolist() for example in dataset.as_numpy_iterator()]


def in_memory(arrays, rank):
    spec = {"targets": tf.TensorSpec([None] * rank, tf.int32)}
    dataset = tf.data.Dataset.from_generator(
        lambda: ({"targets": array} for array in arrays), output_signature=spec
    ).cache()
    targets(dataset)
    return dataset


def windows(pieces, encoding):
    """Random windows of the pieces, with one shift for each step."""
    rng = np.random.default_rng(0)

    def generate():
        for index in rng.integers(len(pieces), size=WINDOWS):
            notes, samples = pieces[index]
            first = rng.integers(max(len(samples) // 128 - 256, 1))
            yield notes.to_array(), first

    specs = (tf.TensorSpec([None, 7], tf.float64), tf.TensorSpec([], tf.int64))
    dataset = tf.data.Dataset.from_generator(generate, output_signature=specs).map(
        lambda notes, first: {
            "notes": notes,
            "first_frame": first,
            "inputs": tf.zeros(256),
            "ends_piece": False,
        }
    )
    tie = CODEC.event_type_range("tie")[0] if encoding == "notes_ties" else None
    steps = [
        preprocessors.notes_to_events_fn(CODEC, encoding),
        preprocessors.events_to_ids_fn(CODEC),
        preprocessors.encode_and_index_events_fn(CODEC),
        lambda ds: preprocessors.extract_target_sequence_with_indices(ds, tie),
    ]
    return in_memory(targets(chain(steps, dataset)), 1)


def compare_steps(name, dataset, their_steps, our_steps):
    theirs = chain(their_steps, dataset)
    require(targets(theirs) == targets(chain(our_steps, dataset)), name)
    timing.compare(name, timing.drain(theirs), timing.drain(chain(our_steps, dataset.repeat(50))))


def shifts_and_state(mt3, pieces):
    def steps(module, codec):
        state = module.remove_redundant_state_changes_fn(codec, "targets", ["velocity", "program"])
        return [module.run_length_encode_shifts_fn(codec), state]

    compare_steps(
        "Shifts and redundant state, an example",
        windows(pieces, "notes_ties"),
        steps(mt3.run_length_encoding, mt3.codec),
        steps(run_length_encoding, CODEC),
    )


def merging(mt3, pieces):
    # Without ties, since MT3 merges tie sections wrongly.
    tracks = preprocessors.run_length_encode_shifts_fn(CODEC)(windows(pieces, "notes"))

    @seqio.map_over_dataset
    def theirs(example):
        merge = mt3.run_length_encoding.merge_run_length_encoded_targets
        return {"targets": merge(example["targets"], mt3.codec)}

    fours = in_memory(targets(tracks.padded_batch(4)), 2)
    compare_steps("Merging four tracks", fours, [theirs], [preprocessors.merge_targets_fn(CODEC)])


def check_tokens(mt3, path, sequence):
    """Compares all segments, if MT3 reads the notes that we encode. It trims no overlaps."""
    notes = me.read_midi(path)
    ours = me.trim_overlaps(notes)
    rows = sorted(
        (n.start_time, n.end_time, n.pitch, n.velocity, n.program) for n in sequence.notes
    )
    if rows != sorted(map(tuple, ours.to_array()[:, :5].tolist())):
        return False
    events, starts, ends, state, state_starts = peer.index_notes(mt3, sequence)
    whole = {"targets": np.int32(events), "state_events": np.int32(state)}
    indices = dict(zip(peer.INDEX_KEYS, (starts, ends, state_starts), strict=True))
    segments = tf.data.Dataset.from_tensor_slices(indices).batch(256).map(lambda ex: ex | whole)
    theirs = targets(chain(peer.window_steps(mt3)[:-1], segments))
    ours = [segment.tolist() for segment in me.encode(notes, CODEC)]
    require(theirs[: len(ours)] == ours, f"the tokens of {path}")
    return True


def midi_to_tokens(mt3, paths):
    """MT3 is timed up to its indexed events only, which favours it."""
    readable, compared = [], 0
    for path in paths:
        with contextlib.suppress(peer.note_seq.MIDIConversionError):
            compared += check_tokens(mt3, path, peer.read_midi(path))
            readable.append(path)
    print(
        f"MT3 reads {len(readable)} of {len(paths)} MIDI files. The {compared} in which it finds "
        "the notes that we encode give equal tokens.",
        file=sys.stderr,
    )
    require(compared > 0, "no MIDI file could be compared")
    timing.compare(
        "MIDI file to tokens",
        lambda: len([peer.index_notes(mt3, peer.read_midi(path)) for path in readable]),
        lambda: len([me.encode(me.read_midi(path), CODEC) for path in readable * 20]),
    )


def check_examples(mt3, task, pieces):
    """Gives MT3 the same notes, audio and windows as some of our examples."""
    examples = list(task.get_dataset(streams.LENGTHS, seed=0).take(60).as_numpy_iterator())
    checked = 0
    worst = 0
    for name, piece in pieces.items():
        (whole,) = peer.tokenize(mt3, peer.source(mt3, [piece])).as_numpy_iterator()
        for ours in (example for example in examples if example["piece_id"].decode() == name):
            first = ours["first_frame"]
            if (first + 256) / 125 > piece[0].start.max():
                continue  # MT3's tie sections are wrong after the last note.
            window = {key: whole[key][first : first + 256] for key in ["inputs", *peer.INDEX_KEYS]}
            window |= {key: whole[key] for key in ("targets", "state_events")}
            dataset = chain(peer.window_steps(mt3), tf.data.Dataset.from_tensors(window))
            (theirs,) = dataset.as_numpy_iterator()
            require((theirs["targets"] + 3).tolist() == ours["targets"][:-1].tolist(), name)
            # Eagerly: in a graph MT3's window rounds otherwise, which moves near-silent bins.
            config = mt3.spectrograms.SpectrogramConfig()
            logmel = mt3.spectrograms.compute_spectrogram(theirs["raw_inputs"], config)
            differences = np.abs(logmel - ours["inputs"])
            require(differences.max() < 1e-2, f"log-mel of {name}")
            worst = max(worst, differences[logmel > FAINT].max(initial=0))
            checked += 1
    require(checked > 0, "no example could be compared")
    print(f"In {checked} examples, log-mels above {FAINT} differ from MT3's by up to {worst:.2g}.")


def whole_examples(checkout, root, scratch, merges):
    def ours(**settings):
        return timing.Apart(streams.ours, scratch, **settings)

    def theirs(mix=None):
        return timing.Apart(streams.cached_peer, checkout, scratch, mix)

    uncached = timing.Apart(streams.uncached_peer, checkout, root, scratch)
    mixes = {"count": 1500, "max_examples_per_mix": 8, "skip_too_long": True}
    rows = {
        "A training example, against MT3 with its cache": (theirs(), {}),
        "The same with mixes of up to eight": (theirs(8), mixes),
        "The same with the log-mel left to the model": (theirs(), {"raw_frames": True}),
        "A training example, against MT3 without its cache": (uncached, {}),
    }
    for name, (their_work, settings) in rows.items():
        in_large_heap = {"  In a large heap": ours(large_heap=True, **settings)}
        timing.compare(name, their_work, ours(**settings), **in_large_heap)
    by_index = timing.Apart(streams.ours_by_index, scratch)
    timing.compare("An item of `Examples`, against MT3 with its cache", theirs(), by_index)
    timing.compare(
        "An example with event merges, against ours without", ours(), ours(merges=merges)
    )


def run(checkout, root):
    mt3 = peer.load(checkout)
    with tempfile.TemporaryDirectory() as scratch:
        config = corpus.CorpusConfig(name=streams.DATASET, validation_share=0, test_share=0)
        with contextlib.redirect_stdout(sys.stderr):
            corpus.Mt3Corpus.build(root, config, scratch)
        tasks.register(streams.DATASET, scratch)
        kept = streams.training_entries(scratch)
        named = {entry["piece"]: streams.read_piece(root, entry) for entry in kept}
        pieces = list(named.values())
        check_examples(mt3, seqio.get_mixture_or_task(streams.TASK), named)
        peer.write_cache(mt3, pieces, scratch)
        merges = bpe.learn_merges(ids for notes, _ in pieces for ids in me.encode(notes, CODEC))
        whole_examples(checkout, root, scratch, merges)
        shifts_and_state(mt3, pieces)
        merging(mt3, pieces)
        midi_to_tokens(mt3, [root / entry["labels"] for entry in kept])
        starting.figures(scratch)
