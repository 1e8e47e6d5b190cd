import collections
import inspect
import math

import numpy as np
import pytest
import seqio
import tensorflow as tf

import mt3_events as me
from mt3_events import sampling, spectrograms, tasks
from mt3_events.audio import framing
from mt3_events.feature_converters import ContinuousInputsEncDecFeatureConverter
from mt3_events.pipeline.task import constructor_arguments
from mt3_events.preprocessors.graph import stated_cause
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
    task = get_task(corpus, f"{encoding}_vb1_validation", grouping=grouping)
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


def summary(example):
    piece = example["piece_id"].decode() if "piece_id" in example else example["piece"]
    return piece, example["first_frame"], example["targets"].tolist(), example["inputs"].sum()


def test_the_stream_is_that_of_examples_on_any_hosts_and_from_any_index(corpus):
    options = {
        "max_examples_per_mix": 3,
        "augmentation": tasks.Augmentation(pitch_shift=2, gain_db=6),
        "skip_too_long": True,
    }
    task = get_task(corpus, TRAIN, **options)
    lengths = {"inputs": 64, "targets": 30}
    examples = sampling.Examples(task.name, corpus.data_dir, 5, 64, 30, **options)

    def stream(count, **options):
        return list(map(summary, read(task, count, lengths, **{"seed": 5} | options)))

    expected = [summary(examples[index]) for index in range(150)]
    assert examples.num_too_long > 0
    assert stream(150) == stream(150, shuffle=True) == expected
    assert stream(10, seed=6) != expected[:10]
    assert stream(10, seed=None) != stream(10, seed=None)
    for host in range(3):
        share = stream(20, shard_info=seqio.ShardInfo(host, 3), first_example=70)
        assert share == expected[70 + host :: 3][:20]
    late = 500_000 * 256
    assert stream(2, first_example=late) == [summary(examples[late + step]) for step in (0, 1)]


def test_examples_follow_what_is_registered_unless_they_are_given_options(corpus):
    task = get_task(corpus, TRAIN, max_examples_per_mix=4)
    expected = list(map(summary, read(task, 8)))
    assert list(map(summary, sampling.Examples(task.name)[:8])) == expected
    plain = sampling.Examples(task.name, corpus.data_dir, max_examples_per_mix=None)
    assert not any(plain.example(index).parts for index in range(8))


def test_long_targets_are_refused_or_drawn_again_but_never_cut(corpus):
    whole = [event_ids(example) for example in read(get_task(corpus, TRAIN))]
    limit = len(max(whole[:2], key=len)) + 1
    lengths = LENGTHS | {"targets": limit}
    first_long = next(index for index, ids in enumerate(whole) if len(ids) >= limit)
    assert len(read(get_task(corpus, TRAIN), first_long, lengths)) == first_long
    with pytest.raises(tf.errors.InvalidArgumentError) as failure:
        read(get_task(corpus, TRAIN), lengths=lengths)
    cause = f"skip_too_long=True. Example {first_long} needs {len(whole[first_long]) + 1}"
    assert stated_cause(failure.value).endswith(cause)

    task = get_task(corpus, TRAIN, skip_too_long=True)
    kept = [event_ids(example) for example in read(task, lengths=lengths)]
    assert [ours == ids for ours, ids in zip(kept, whole, strict=True)] == [
        len(ids) < limit for ids in whole
    ]
    assert task.num_too_long >= sum(len(ids) >= limit for ids in whole)


def test_evaluation_skips_no_segment(corpus):
    task = get_task(corpus, VALIDATION, skip_too_long=True)
    short = read(task, lengths=LENGTHS | {"targets": 5}, split="eval")
    assert task.num_too_long > 0
    assert len(short) == len(read(task, split="eval"))


@pytest.mark.parametrize("name", [TRAIN, VALIDATION])
def test_hosts_share_the_examples(corpus, name):
    """There are only two files."""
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


@pytest.mark.parametrize("raw_frames", [False, True])
def test_another_spectrogram(corpus, raw_frames):
    config = me.SpectrogramConfig(sample_rate=22050, hop_width=300, num_mel_bins=80)
    task = get_task(corpus, VALIDATION, spectrogram_config=config, raw_frames=raw_frames)
    rows = read(task, lengths={"inputs": 100, "targets": 1024}, split="eval")
    rows = [row for row in rows if row["piece_id"] == b"validation/e"]
    samples, notes = corpus.pieces["validation/e"]
    blocks = np.array_split(np.pad(samples, (0, -len(samples) % 128)), 7)
    for row, frames in zip(rows, framing.cut_segments(blocks, 100, config), strict=True):
        expected = framing.mark_frames(frames) if raw_frames else me.log_mel(frames.ravel(), config)
        np.testing.assert_array_equal(row["inputs"], expected)
    assert rows[1]["input_times"][0] == pytest.approx(100 * 300 / 22050)
    tokens = me.TokenFormat()
    decoded = tokens.decode_ids([row["targets"] for row in rows], 100, spectrogram_config=config)
    expected = tokens.decode(tokens.encode(notes))
    np.testing.assert_allclose(np.sort(decoded.start), expected.start, atol=1e-6)
    assert decoded.invalid_events == 0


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
