"""A stream's examples as a `tf.data.Dataset`. They are made in Python, a block at a time."""

import functools
import math
import os
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from mt3_events.base.errors import InputError
from mt3_events.notes import timing
from mt3_events.notes.columns import COLUMNS
from mt3_events.pipeline import python_steps
from mt3_events.preprocessors import graph
from mt3_events.sampling.stream.places import Place
from mt3_events.sampling.stream.segment_stream import SegmentStream
from mt3_events.sampling.stream.streams import Item, Stream

# A block has a fixed cost, but its examples are read one after another.
_MAX_LOCAL_BLOCK = 64
_MAX_REMOTE_BLOCK = 8
_MAX_BLOCK_FRAMES = 2**14
_CORES_PER_THREAD = 4
_MAX_LOCAL_THREADS = 4
_FAILURE = "An example cannot be made"
# What a block holds for each example, beside its frames. docs/tasks.md lists the final features:
# `problem`, `num_frames` and `target_bytes` only serve to make those.
_COMMON = {
    "problem": tf.string,
    "num_frames": tf.int64,
    "target_bytes": tf.string,
    "piece_id": tf.string,
    "first_frame": tf.int64,
}
_OF_SEGMENTS = {
    "unique_id": tf.int64,
    "start_time": tf.float64,
    "end_time": tf.float64,
    "is_last": tf.bool,
    "reference": tf.string,
}


def examples_at(indices: tf.data.Dataset, stream: Stream, split: str) -> tf.data.Dataset:
    """Returns the examples of these indices, in order. Their `inputs` are frames of samples.

    An example that cannot be made fails the dataset when its turn comes, with the cause.
    """
    is_evaluation = isinstance(stream, SegmentStream)
    dtypes = _COMMON | (_OF_SEGMENTS if is_evaluation else {})
    specs = {key: tf.TensorSpec([None], dtype) for key, dtype in dtypes.items()}
    specs["inputs"] = tf.TensorSpec([None, stream.shape.frames, _depth(stream)], tf.float32)
    make_block = functools.partial(_make_block, stream, dtypes)

    def unpack(row: graph.Example) -> graph.Example:
        example = dict(row)
        problem = example.pop("problem")
        num_frames = graph.checked(example.pop("num_frames"), problem == "", _FAILURE, problem)
        example["inputs"] = row["inputs"][:num_frames]
        example["targets"] = tf.io.decode_raw(example.pop("target_bytes"), tf.int32)
        if not is_evaluation:
            return example | {"in_training": int(split == "train")}
        frames = tf.cast(row["first_frame"] + tf.range(num_frames), tf.float64)
        reference = tf.io.decode_raw(row["reference"], tf.float64)
        return example | {
            "unique_id": row["unique_id"][None],
            "input_times": frames / stream.options.spectrogram_config.frames_per_second,
            "reference": tf.reshape(reference, [-1, len(COLUMNS)]),
        }

    blocks = indices.batch(_block_size(stream)).map(
        _unconverted(lambda block: python_steps.call(make_block, [block], specs)),
        num_parallel_calls=_num_threads(stream),
        deterministic=True,
    )
    return blocks.unbatch().map(_unconverted(unpack))


def stated_cause(error: tf.errors.OpError) -> str | None:
    """Returns why an example could not be made, if that is what TensorFlow's error is about."""
    match = re.search(rf"{_FAILURE}\] \[(.*)\]$", error.message, re.MULTILINE)
    return match[1] if match else None


def _block_size(stream: Stream) -> int:
    most = _MAX_REMOTE_BLOCK if stream.is_remote else _MAX_LOCAL_BLOCK
    return min(math.ceil(_MAX_BLOCK_FRAMES / stream.shape.frames), most)


def _num_threads(stream: Stream) -> int:
    """Returns how many blocks are made at once.

    Threads take turns at Python's lock, which is not free. They gain only while they wait for a
    file or resample. The log-mel is a later step, and needs no lock.
    """
    if stream.is_remote:
        return tf.data.AUTOTUNE
    return min(max((os.cpu_count() or 1) // _CORES_PER_THREAD, 1), _MAX_LOCAL_THREADS)


def _unconverted(function: Callable[..., Any]) -> Callable[..., Any]:
    return tf.autograph.experimental.do_not_convert(function)


def _depth(stream: Stream) -> int:
    """Returns the size of a frame: its samples, and its mark if the model takes raw frames."""
    return stream.options.spectrogram_config.hop_width + stream.options.raw_frames


def _make_block(
    stream: Stream, dtypes: dict[str, tf.DType], indices: np.ndarray
) -> dict[str, np.ndarray]:
    """Returns the features of some examples, each as an array with a row for every example."""
    block = {
        key: np.full(len(indices), b"" if dtype == tf.string else 0, dtype.as_numpy_dtype)
        for key, dtype in dtypes.items()
    }
    inputs = np.empty((len(indices), stream.shape.frames, _depth(stream)), np.float32)
    hop_width = stream.options.spectrogram_config.hop_width
    for row, item in enumerate(_items_or_errors(stream, indices.tolist())):
        if isinstance(item, InputError):
            block["problem"][row] = item.message.encode(errors="backslashreplace")
            continue
        frames = stream.frames(item.example)
        inputs[row, : len(frames), :hop_width] = frames
        inputs[row, :, hop_width:] = 1
        for key, value in _features(stream, item, len(frames)).items():
            block[key][row] = value
    return block | {"inputs": inputs}


def _items_or_errors(stream: Stream, indices: Sequence[int]) -> list[Item | InputError]:
    """Makes examples, so that one that fails does not take those before it along."""
    try:
        return list(stream.items(indices))
    except InputError as error:
        if len(indices) == 1:
            return [error]
        return [item for index in indices for item in _items_or_errors(stream, [index])]


def _features(stream: Stream, item: Item, num_frames: int) -> dict[str, Any]:
    """Returns an example's features, other than its frames."""
    example = item.example
    features = {
        "num_frames": num_frames,
        "target_bytes": item.targets.tobytes(),
        "piece_id": example.piece.encode(),
        "first_frame": example.first_frame,
    }
    place = example.state.origin
    if not (isinstance(stream, SegmentStream) and isinstance(place, Place)):
        return features

    codec = stream.options.token_format.codec
    frames = place.first_frame + np.array([0, stream.shape.frames])
    samples = timing.first_sample(frames, stream.options.spectrogram_config)
    start_time, end_time = timing.sample_to_step(samples, codec) / codec.steps_per_second
    features |= {
        "unique_id": place.piece_number,
        "start_time": start_time,
        "end_time": end_time,
        "is_last": example.state.ends_piece,
    }
    if item.reference is not None:
        features["reference"] = item.reference.tobytes()
    return features
