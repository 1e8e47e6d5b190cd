import pathlib

import numpy as np
import pytest
import seqio
import tensorflow as tf

import mt3_events as me
from mt3_events import bpe, tasks
from mt3_events.corpora import synthetic
from mt3_events.datasets import DedupText, DedupTextConfig
from mt3_events.pipeline import pretraining
from tests.support import building
from tests.support.texts import words, write


def restored(name, lengths, split="train"):
    """Yields the examples with each span put back in the place of its sentinel."""
    task = seqio.get_mixture_or_task(name)
    top = task.output_features["targets"].vocabulary.vocab_size - 1
    for example in task.get_dataset(lengths, split, shuffle=False, seed=0).as_numpy_iterator():
        inputs = example["inputs"][:-1].tolist()
        targets = example["targets"][:-1]
        spans = np.split(targets, np.flatnonzero(targets > top - 20))[1:]
        assert spans[0][0] == top
        filling = {span[0]: span[1:].tolist() for span in spans}
        yield [token for place in inputs for token in filling.get(place, [place])]


class Bytes(seqio.ByteVocabulary):
    vocab_size = 400


def test_text(tmp_path):
    texts = [words(0, 500), words(0, 500), words(1, 500)]
    DedupText.build(write(tmp_path / "a.jsonl", texts), DedupTextConfig(name="web"), tmp_path)
    name = tasks.register_text("web", Bytes(), tmp_path)
    decoded = [Bytes().decode(ids) for ids in restored(name, {"inputs": 64, "targets": 32})]
    assert name == "web_span_corruption"
    assert "".join(decoded) == texts[0] + texts[2]


def test_events_of_a_dataset_without_audio(tmp_path):
    notes = synthetic.compose(0, bars=24)
    (tmp_path / "in").mkdir()
    me.write_midi(notes, tmp_path / "in/a.mid")
    building.build(tmp_path / "in", tmp_path, "midi")
    name = tasks.register_events("midi", tmp_path)
    events = np.concatenate(list(restored(name, {"inputs": 64, "targets": 32}))) - 3
    codec = me.build_codec(me.VocabularyConfig(num_velocity_bins=1))
    expected = np.concatenate(me.encode(me.read_midi(tmp_path / "in/a.mid"), codec))
    assert name == "midi_notes_ties_vb1_span_corruption"
    assert events[:200].tolist() == expected[:200].tolist()
    assert len(events) >= len(expected) * 0.95

    merges = bpe.EventMerges(me.TokenFormat.vocab_config, 256, [(1000, *expected[:2])])
    merged = me.TokenFormat(merges=merges)
    name = tasks.register_events("midi", tmp_path, token_format=merged)
    events = np.array(next(restored(name, {"inputs": 64, "targets": 32}))) - 3
    assert events[:10].tolist() == merges.encode(expected[:40])[:10].tolist()
    assert events[0] == 1000

    tasks.register("midi", tmp_path)
    with pytest.raises(me.InputError, match="has notes but no audio"):
        seqio.get_mixture_or_task("midi_notes_ties_vb1_train").get_dataset(building.LENGTHS)


def test_a_damaged_record_of_events_is_named(tmp_path):
    (tmp_path / "in").mkdir()
    me.write_midi(synthetic.compose(0, bars=24), tmp_path / "in/a.mid")
    (shard,) = map(pathlib.Path, building.build(tmp_path / "in", tmp_path, "midi").shards("train"))
    data = bytearray(shard.read_bytes())
    data[-100] ^= 1
    shard.write_bytes(data)
    with pytest.raises(tf.errors.OpError, match=f"{shard.name} is damaged.*mt3-events build"):
        list(restored(tasks.register_events("midi", tmp_path), {"inputs": 64, "targets": 32}))


def test_frames_stand_for_the_input_tokens(demo_data):
    lengths = {"inputs": 64, "targets": 32}

    def first_examples(name):
        task = seqio.get_mixture_or_task(name)
        return list(task.get_dataset(lengths, shuffle=False, seed=0).take(4).as_numpy_iterator())

    of_tokens = first_examples(tasks.register_events("small", demo_data, segment_frames=64))
    name = pretraining.register_events_as_frames("small", demo_data, me.TokenFormat(), 64, 20)
    of_frames = first_examples(name)
    tokens = np.concatenate([example["inputs"] for example in of_tokens])
    frames = np.concatenate([example["inputs"] for example in of_frames])
    assert frames.shape == (len(tokens), 20)
    assert np.array_equal(tokens[:, None] == tokens, (frames[:, None] == frames).all(axis=2))
    assert of_frames[0]["targets"].tolist() == of_tokens[0]["targets"].tolist()
