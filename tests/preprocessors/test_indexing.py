import functools

import numpy as np
import pytest
import seqio
import t5.data
import tensorflow as tf

import mt3_events as me
from mt3_events import preprocessors, run_length_encoding, vocabularies
from tests.support.graphs import run
from tests.support.tokens import CODEC, ids, spell


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_equals_the_callback_form(dtype):
    rng = np.random.default_rng(0)
    times = rng.integers(0, 90, 200) / 8
    pitches = rng.integers(0, 128, 200)
    frame_times = np.arange(2000) / 125
    expected = run_length_encoding.encode_and_index_events(
        None, times, pitches, lambda _, p, __: [me.Event("pitch", p)], CODEC, frame_times
    )
    example = run(
        [preprocessors.encode_and_index_events_fn(CODEC)],
        targets=pitches + ids("pitch:0"),
        event_times=times.astype(dtype),
        input_times=frame_times.astype(dtype),
    )
    keys = ["targets", "input_event_start_indices", "input_event_end_indices"]
    for key, array in zip(keys, expected[:3], strict=True):
        np.testing.assert_array_equal(example[key], array)


def test_the_steps_make_a_users_own_task():
    example = {
        "inputs": np.zeros((200, 128), np.float32),
        "input_times": np.arange(200) / 125,
        "event_types": ["drum", "velocity", "drum", "velocity"],
        "event_values": [38, 1, 36, 1],
        "event_times": [1.0, 0.2, 0.2, 0.9],
    }
    vocabulary = vocabularies.vocabulary_from_codec(CODEC)
    task = seqio.Task(
        "own",
        seqio.FunctionDataSource(
            lambda split, shuffle_files: tf.data.Dataset.from_tensors(example), ["train"]
        ),
        {"targets": seqio.Feature(vocabulary)},
        [
            preprocessors.events_to_ids_fn(CODEC),
            preprocessors.encode_and_index_events_fn(CODEC),
            functools.partial(
                t5.data.preprocessors.split_tokens,
                max_tokens_per_segment=100,
                feature_key="inputs",
                additional_feature_keys=["input_event_start_indices", "input_event_end_indices"],
                passthrough_feature_keys=["targets"],
            ),
            preprocessors.extract_target_sequence_with_indices,
            preprocessors.run_length_encode_shifts_fn(CODEC),
            preprocessors.remove_redundant_state_changes_fn(CODEC, "targets", ["velocity"]),
        ],
    )
    assert [spell(ex["targets"]) for ex in task.get_dataset(shuffle=False)] == [
        "shift:20 velocity:1 drum:36",
        "shift:10 velocity:1 shift:20 drum:38",
    ]
