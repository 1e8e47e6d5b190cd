"""Where `sampling` meets the tasks."""

import collections
import os
import pickle
import shutil

import numpy as np
import pytest
import seqio
import tensorflow as tf

import mt3_events as me
from mt3_events import sampling, tasks
from mt3_events.preprocessors import batch_by_token_budget
from tests.support import building


def test_segments_are_the_evaluation_tasks_examples(corpus):
    tasks.register("crowded", corpus.data_dir, raw_frames=True)
    task = seqio.get_mixture_or_task("crowded_notes_ties_vb1_validation")
    examples = task.get_dataset(building.LENGTHS, "eval", shuffle=False).as_numpy_iterator()
    expected = {(row["piece_id"].decode(), row["first_frame"]): row for row in examples}
    segments = sampling.Segments("crowded", corpus.data_dir, "validation", raw_frames=True)
    view = pickle.loads(pickle.dumps(sampling.subset(segments, 1)))
    assert len(view) == len(expected)
    for item, length in zip(view, view.lengths, strict=True):
        assert len(item["targets"]) == length
        for key in "inputs", "targets":
            np.testing.assert_array_equal(
                item[key], expected[item["piece_id"], item["first_frame"]][key], strict=True
            )


def test_segments_take_a_format_and_know_their_lengths(corpus):
    token_format = me.TokenFormat(encoding="notes", grouping="flat")
    segments = sampling.Segments("crowded", corpus.data_dir, token_format=token_format)
    usual = sampling.Segments("crowded", corpus.data_dir)
    lengths = [len(segment["targets"]) for segment in segments]
    assert lengths == segments.lengths.tolist() != usual.lengths.tolist()


def test_a_recipe_is_shared_between_hosts(corpus):
    records = sampling.Records("crowded", corpus.data_dir)
    tasks.register(
        "twice",
        recipe=sampling.concat(
            [sampling.subset(records, 0), sampling.shuffled_concat([records], portion=2)]
        ),
    )
    task = seqio.get_mixture_or_task("twice_notes_ties_vb1_train")
    seen = collections.Counter()
    for host in range(3):
        dataset = task.get_dataset(building.LENGTHS, shard_info=seqio.ShardInfo(host, 3), seed=0)
        seen.update(row["piece_id"] for row in dataset.as_numpy_iterator())
    assert seen == {b"train/a": 8, b"train/b": 2}


def test_a_recipes_windows_stay_in_its_records(corpus):
    records = sampling.Records("crowded", corpus.data_dir)
    # The one record of train/b, and the first two of train/a.
    first_three = sampling.subset(records, 3 / len(records), shuffle=False)
    examples = sampling.Examples("few_notes_train", recipe=first_three, raw_frames=True)
    assert len(examples) == 3
    items = [item for item in examples.__getitems__(range(600)) if item["piece"] == "train/a"]
    starts = np.array([item["first_frame"] for item in items])
    assert [len(item["inputs"]) for item in items] == [256] * 400
    assert 3281 - 256 - 40 < starts.max() <= 3281 - 256
    assert ((starts < 1640) & (starts + 256 > 1640)).any()  # Across the edge between the two.


def test_a_flipped_byte_fails_a_task_and_names_the_file(corpus, tmp_path):
    records = sampling.Records("crowded", shutil.copytree(corpus.data_dir, tmp_path / "data"))
    path = max((tmp_path / "data").rglob("*-train.tfrecord-*"), key=os.path.getsize)
    shard = bytearray(path.read_bytes())
    shard[len(shard) // 3] ^= 0xFF  # In the audio, so the record still parses.
    path.write_bytes(shard)

    tasks.register("flipped", recipe=records)
    dataset = seqio.get_mixture_or_task("flipped_notes_train").get_dataset(
        building.LENGTHS, seed=0, num_epochs=30
    )
    with pytest.raises(
        tf.errors.InvalidArgumentError, match=f"{path} is damaged.*mt3-events build"
    ):
        list(dataset)


def test_seqios_override_of_the_data_directory_holds_for_sequences_too(corpus, request):
    seqio.set_tfds_data_dir_override(str(corpus.data_dir))
    request.addfinalizer(lambda: seqio.set_tfds_data_dir_override(None))
    assert len(sampling.Records("crowded")) == 5
    assert len(sampling.Segments("crowded", "elsewhere", "test")) == 3


def test_a_text_task_in_few_shapes():
    items = [{"inputs": "é" * n, "targets": "x" * (n % 7)} for n in range(1, 30)]
    source = tasks.SequenceSource({"train": sampling.concat([items[:5], items[5:]])})
    features = dict.fromkeys(items[0], seqio.Feature(seqio.ByteVocabulary()))
    steps = [seqio.preprocessors.tokenize_and_append_eos]
    dataset = seqio.Task("text", source, features, steps).get_dataset(None, seed=0)
    lengths = {"inputs": [20, 60], "targets": [4, 8]}
    batches = list(batch_by_token_budget(dataset, 140, lengths).as_numpy_iterator())
    shapes = {(batch["inputs"].shape, batch["targets"].shape) for batch in batches}
    assert shapes == {((5, 20), (5, 4)), ((2, 60), (2, 8))}
    sizes = np.concatenate([np.count_nonzero(batch["inputs"], axis=1) for batch in batches])
    assert sorted(sizes[sizes > 0]) == [2 * n + 1 for n in range(1, 30)]
    with pytest.raises(tf.errors.InvalidArgumentError, match="No shape holds inputs, targets"):
        list(batch_by_token_budget(dataset, 140, {"inputs": 9, "targets": [8]}))
