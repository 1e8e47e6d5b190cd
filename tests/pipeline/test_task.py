import collections
import inspect
import math

import numpy as np
import pytest
import seqio
import tensorflow as tf

import mt3_events as me
from mt3_events import spectrograms, tasks
from mt3_events.feature_converters import ContinuousInputsEncDecFeatureConverter
from mt3_events.pipeline.task import constructor_arguments
from tests.support import oracles, strategies
from tests.support.building import LENGTHS
from tests.support.tokens import CODEC, spell

TRAIN = "notes_ties_vb1_train"
VALIDATION = "notes_ties_vb1_validation"


def get_task(corpus, name, **options):
    tasks.register("crowded", corpus.data_dir, **options)
    return seqio.get_mixture_or_task(f"crowded_{name}")


def read(task, count=-1, lengths=LENGTHS, split="train", **options):
    options = {"shuffle": False, "seed": 0, "num_epochs": None if count > 0 else 1} | options
    return list(task.get_dataset(lengths, split, **options).take(count).as_numpy_iterator())


def event_ids(example):
    assert example["targets"][-1] == 1
    return (example["targets"][:-1] - 3).tolist()


@pytest.mark.parametrize(
    ("encoding", "grouping"),
    [("onsets", "full"), ("notes", "midi_class"), ("notes_ties", "flat"), ("notes_ties", "full")],
)
def test_a_training_window_is_the_pieces_audio_and_tokens(corpus, encoding, grouping):
    examples = read(get_task(corpus, f"{encoding}_vb1_train", grouping=grouping), 40)
    assert len({example["first_frame"] for example in examples}) > 20
    for example in examples:
        samples, notes = corpus.pieces[example["piece_id"].decode()]
        first = example["first_frame"]
        frames = len(example["inputs"])
        heard = samples[first * 128 :][: 256 * 128]
        assert frames == math.ceil(len(heard) / 128)
        np.testing.assert_array_equal(example["raw_inputs"][: len(heard)], heard)
        steps = (first * 100 // 125, (first + frames) * 100 // 125)
        assert event_ids(example) == oracles.window(notes, CODEC, *steps, encoding, grouping)
    logmel = spectrograms.compute_spectrogram(heard, spectrograms.SpectrogramConfig())
    np.testing.assert_allclose(example["inputs"], logmel, atol=1e-4)


@pytest.mark.parametrize(
    ("encoding", "grouping", "frames"),
    [("notes_ties", "flat", 256), ("notes", "full", 301), ("onsets", "full", 4000)],
)
def test_evaluation_has_every_segment_in_order(corpus, encoding, grouping, frames):
    task = get_task(corpus, f"{encoding}_vb1_validation", grouping=grouping, max_examples_per_mix=3)
    pieces = collections.defaultdict(list)
    for example in read(task, lengths={"inputs": frames, "targets": 4096}, split="eval"):
        pieces[example["piece_id"].decode()].append(example)
    assert sorted(segments[0]["unique_id"][0] for segments in pieces.values()) == [0, 1, 2]
    for name, segments in pieces.items():
        samples, notes = corpus.pieces[name]
        audio = np.concatenate([segment["raw_inputs"] for segment in segments])
        np.testing.assert_array_equal(audio, np.pad(samples, (0, -len(samples) % 128)))
        options = {"grouping": grouping, "num_frames": len(audio) // 128}
        expected = me.encode(notes, CODEC, frames, **options, **strategies.flags(encoding))
        assert list(map(event_ids, segments)) == [ids.tolist() for ids in expected]
        for i, segment in enumerate(segments):
            assert segment["start_time"] == i * frames * 100 // 125 / 100
            assert segment["input_times"][0] == i * frames / 125
            assert me.Notes.from_array(segment["reference"]) == (notes[:0] if i else notes)


def test_a_piece_with_no_notes(corpus):
    examples = read(get_task(corpus, "notes_ties_vb1_test"), split="eval")
    assert [spell(event_ids(example)) for example in examples] == ["tie"] * 3


@pytest.mark.parametrize(
    ("encoding", "grouping"),
    [
        ("notes", "full"),
        ("notes_ties", "flat"),
        ("notes_ties", "midi_class"),
        ("notes_ties", "full"),
    ],
)
def test_mixes_are_valid(corpus, encoding, grouping):
    options = {"grouping": grouping, "max_examples_per_mix": 4, "raw_frames": True}
    examples = read(get_task(corpus, f"{encoding}_vb1_train", **options), 60)
    # One window of uniform noise has a deviation of 0.58 of its peak, and a sum of four has less.
    deviations = [example["inputs"][:, :-1].std() for example in examples]
    assert min(deviations) < 0.35 < 0.55 < max(deviations)
    for example in examples:
        assert oracles.faults(event_ids(example), CODEC, encoding == "notes_ties") == []
        assert np.abs(example["inputs"][:, :-1]).max() == pytest.approx(1)


def test_a_seed_fixes_the_stream(corpus):
    task = get_task(corpus, "onsets_train", max_examples_per_mix=3)

    def stream(seed):
        # Short windows and a small buffer, since each run first fills the buffers.
        lengths = LENGTHS | {"inputs": 32}
        examples = read(task, 20, lengths, shuffle=True, seed=seed, shuffle_buffer_size=16)
        return [(event_ids(example), example["raw_inputs"][0]) for example in examples]

    first = stream(seed=1)
    assert first == stream(seed=1)
    assert first != stream(seed=2)


def test_long_targets_are_refused_or_skipped_but_never_cut(corpus):
    whole = [event_ids(example) for example in read(get_task(corpus, TRAIN), num_epochs=4)]
    limit = sorted(map(len, whole))[len(whole) // 2]
    lengths = LENGTHS | {"targets": limit}
    with pytest.raises(tf.errors.InvalidArgumentError, match=f"than {limit} tokens.*skip_too_long"):
        read(get_task(corpus, TRAIN), lengths=lengths, num_epochs=4)
    task = get_task(corpus, TRAIN, skip_too_long=True)
    kept = [event_ids(example) for example in read(task, lengths=lengths, num_epochs=4)]
    assert kept == [ids for ids in whole if len(ids) < limit]
    assert task.num_too_long == len(whole) - len(kept) > 0


def test_evaluation_skips_no_segment(corpus):
    task = get_task(corpus, VALIDATION, skip_too_long=True)
    short = read(task, lengths=LENGTHS | {"targets": 5}, split="eval")
    assert task.num_too_long > 0
    assert len(short) == len(read(task, split="eval"))


@pytest.mark.parametrize("name", [TRAIN, VALIDATION])
def test_hosts_share_the_examples(corpus, name):
    """Two hosts get a file each. Three share the records, since there are only two files."""
    task = get_task(corpus, name, raw_frames=True)

    def pieces(shard_info):
        return [example["piece_id"] for example in read(task, split="eval", shard_info=shard_info)]

    everything = sorted(pieces(None))
    for num_hosts in 2, 3:
        shares = [pieces(seqio.ShardInfo(host, num_hosts)) for host in range(num_hosts)]
        assert all(shares)
        assert sorted(piece for share in shares for piece in share) == everything


def test_every_argument_of_seqios_task_is_copied():
    task = seqio.get_mixture_or_task(f"default_{VALIDATION}")
    assert set(constructor_arguments(task)) == set(inspect.signature(seqio.Task).parameters)


def test_a_replaced_task_differs_only_in_what_was_replaced():
    task = seqio.get_mixture_or_task(f"default_{VALIDATION}")
    fewer_steps = task.preprocessors[:-1]
    copy = task.replace(preprocessors=fewer_steps)
    assert type(copy) is type(task)
    assert copy.options == task.options
    changes = {"preprocessors": fewer_steps}
    assert constructor_arguments(copy) == constructor_arguments(task) | changes
    assert len(copy.metric_objs) == 1
    assert task.replace(metric_fns=[]).metric_objs == []


def test_the_graph_has_no_python_loop_or_memory_cache(corpus):
    task = get_task(corpus, TRAIN, max_examples_per_mix=2).replace(name="copy")
    graph = tf.compat.v1.GraphDef.FromString(
        task.get_dataset(LENGTHS)._as_serialized_graph().numpy()
    )
    functions = [node for function in graph.library.function for node in function.node_def]
    operations = {node.op for node in [*graph.node, *functions]}
    assert "RFFT" in operations
    assert not [op for op in operations if any(w in op for w in ("PyFunc", "While", "Cache"))]


def test_batches_are_ready_for_a_model(corpus):
    task = get_task(corpus, TRAIN)
    converter = ContinuousInputsEncDecFeatureConverter()
    batch = next(seqio.get_dataset(task.name, LENGTHS, converter, batch_size=4).as_numpy_iterator())
    targets = batch["decoder_target_tokens"]
    assert (batch["encoder_input_tokens"].shape, targets.shape) == ((4, 256, 512), (4, 1024))
    np.testing.assert_array_equal(batch["decoder_input_tokens"][:, 1:], targets[:, :-1])
    np.testing.assert_array_equal(batch["decoder_loss_weights"], targets > 0)
    with pytest.raises(ValueError, match="pack=False"):
        ContinuousInputsEncDecFeatureConverter(pack=True)
