"""The step that reads a task's windows. They are made in Python, a block at a time."""

import functools
import math
import os
from collections.abc import Mapping

import joblib
import numpy as np
import tensorflow as tf

from mt3_events.augmentation.example import Example
from mt3_events.base.errors import InputError
from mt3_events.metrics import coverage
from mt3_events.notes import timing
from mt3_events.notes.columns import COLUMNS
from mt3_events.preprocessors import graph, python_steps
from mt3_events.sampling.stream.labels import Labels, labels_of
from mt3_events.sampling.stream.segment_stream import SegmentStream
from mt3_events.sampling.stream.stream import Lengths, Stream
from mt3_events.sampling.stream.task_options import TaskOptions
from mt3_events.sampling.stream.task_streams import TaskStreams
from mt3_events.tokens import timed_tokens

# A block has a fixed cost, but its examples are read one after another.
_MAX_LOCAL_BLOCK = 64
_MAX_REMOTE_BLOCK = 8
_MAX_BLOCK_FRAMES = 2**14
_CORES_PER_THREAD = 4
_MAX_LOCAL_THREADS = 4

# What a block holds for each example, beside its frames. Every tensor that leaves a block has a
# cost, so the numbers travel as one vector. Arrays of any length travel as bytes.
_NUMBERS = (
    "index",
    "num_frames",
    "first_frame",
    "first_step",
    "stop_step",
    "num_windows",
    "in_training",
    "piece_number",
    "is_last",
)
_BYTES = (
    "problem",
    "piece_id",
    "notes",
    "note_windows",
    "timed_tokens",
    "request",
    "reference",
    "coverage",
)


def read_windows_fn(streams: TaskStreams) -> graph.Preprocessor:
    """Makes the preprocessor that replaces the indices of a task's source with their windows.

    A window has its frames of samples as `inputs`, and the `notes`, `first_step` and `stop_step`
    that `notes_to_events_fn` reads. One that cannot be made fails the dataset when its turn comes.

    Args:
        streams: Those of the task.

    Returns:
        A function of a dataset and the `sequence_length`, which returns a dataset.
    """
    options = streams.options

    def read_windows(
        dataset: tf.data.Dataset, sequence_length: Mapping[str, int] | None
    ) -> tf.data.Dataset:
        lengths = Lengths.of(sequence_length)
        if "index" not in dataset.element_spec:
            raise InputError(f"read_windows needs the indices that {options.name}'s source yields")
        # Kept, so that this dataset goes on with the build that it has started on.
        stream_of = functools.cache(lambda split: streams.latest(split, lengths))
        specs = {
            "inputs": tf.TensorSpec([None, lengths.frames, options.frame_depth], tf.float32),
            "numbers": tf.TensorSpec([None, len(_NUMBERS)], tf.int64),
            "bytes": tf.TensorSpec([None, len(_BYTES)], tf.string),
        }

        def make_block(splits: np.ndarray, *columns: np.ndarray) -> dict[str, np.ndarray]:
            return _block(stream_of(splits[0].decode()), *columns)

        def read_block(rows: graph.Example) -> graph.Example:
            arguments = [rows[key] for key in ("split", "index", "seed")]
            if not options.is_training:
                arguments[0] = _cut_for(lengths.frames, rows)
            return python_steps.call(make_block, arguments, specs)

        blocks = dataset.batch(_block_size(lengths, streams.is_remote)).map(
            graph.unconverted(read_block),
            num_parallel_calls=_num_threads(streams),
            deterministic=True,
        )
        return graph.preprocessor(lambda row: _unpack(row, options))(blocks.unbatch())

    return read_windows


def _cut_for(num_frames: int, rows: graph.Example) -> tf.Tensor:
    """Returns the rows' splits, having checked that the source counted segments of this length."""
    return graph.checked(
        rows["split"],
        tf.reduce_all(rows["segment_frames"] == num_frames),
        "A plain seqio.Task does not tell its source the length of the inputs. "
        "Make this one with task.replace",
    )


def _block_size(lengths: Lengths, is_remote: bool) -> int:
    most = _MAX_REMOTE_BLOCK if is_remote else _MAX_LOCAL_BLOCK
    return min(math.ceil(_MAX_BLOCK_FRAMES / lengths.frames), most)


def _num_threads(streams: TaskStreams) -> int:
    """Returns how many blocks are made at once.

    Threads take turns at Python's lock, which is not free. They gain only while they wait for a
    file, resample or render. The log-mel is a later step, and needs no lock.
    """
    if streams.is_remote:
        return tf.data.AUTOTUNE
    if streams.renders:
        return joblib.cpu_count()
    return min(max((os.cpu_count() or 1) // _CORES_PER_THREAD, 1), _MAX_LOCAL_THREADS)


def _block(stream: Stream, indices: np.ndarray, seeds: np.ndarray) -> dict[str, np.ndarray]:
    """Returns the frames, the numbers and the bytes of some examples, with a row for each."""
    shape = (len(indices), stream.lengths.frames, stream.options.frame_depth)
    inputs = python_steps.empty(shape, np.float32)
    numbers = np.zeros((len(indices), len(_NUMBERS)), np.int64)
    texts = np.full((len(indices), len(_BYTES)), b"", object)
    hop_width = stream.options.spectrogram_config.hop_width

    seed = int(seeds.view(np.uint64)[0])
    examples = _examples_or_errors(stream, indices.tolist(), seed)
    for row, example in enumerate(examples):
        if isinstance(example, InputError):
            texts[row, _BYTES.index("problem")] = example.message.encode(errors="backslashreplace")
            continue
        frames = stream.frames(example)
        inputs[row, : len(frames), :hop_width] = frames
        inputs[row, :, hop_width:] = 1
        fields = _fields(stream, example) | {"index": indices[row], "num_frames": len(frames)}
        numbers[row] = [fields[name] for name in _NUMBERS]
        texts[row] = [fields.get(name, b"") for name in _BYTES]
    return {"inputs": inputs, "numbers": numbers, "bytes": texts}


def _examples_or_errors(
    stream: Stream, indices: list[int], seed: int
) -> list[Example | InputError]:
    """Makes examples, so that one that fails does not take those before it along."""
    try:
        return list(stream.examples(indices, seed))
    except InputError as error:
        if len(indices) == 1:
            return [error]
        return [_examples_or_errors(stream, [index], seed)[0] for index in indices]


def _fields(stream: Stream, example: Example) -> dict[str, int | bytes]:
    state = example.state
    token_format = stream.options.token_format
    first_step, stop_step = stream.steps_of(example)
    labels = labels_of(example, token_format, (first_step, stop_step))
    fields: dict[str, int | bytes] = {
        "first_frame": example.first_frame,
        "first_step": first_step,
        "stop_step": stop_step,
        "num_windows": len(example.parts) or 1,
        "in_training": stream.split == "train",
        "piece_number": state.origin.piece_number,
        "is_last": state.ends_piece,
        "piece_id": example.piece.encode(),
        "notes": labels.note_table.tobytes(),
        "request": labels.request.tobytes(),
    }
    if stream.options.mixes:
        fields["note_windows"] = _note_windows(labels).tobytes()
    if encoding := token_format.event_encoding:
        spelled = timed_tokens.spelled(labels.changes, encoding, token_format.codec)
        fields["timed_tokens"] = spelled.tobytes()
    if isinstance(stream, SegmentStream):
        reference = stream.reference(example)
        fields["reference"] = reference.to_array().tobytes()
        fields["coverage"] = coverage.to_bytes(example.instruments, reference.events)
    return fields


def _note_windows(labels: Labels) -> np.ndarray:
    """Returns the window of each note. Notes that were replaced after the mixing count as one."""
    if labels.note_windows is None:
        return np.zeros(len(labels.note_table), np.int32)
    return labels.note_windows


def _unpack(row: graph.Example, options: TaskOptions) -> graph.Example:
    """Turns a row of a block into the features that docs/tasks.md lists."""
    fields = dict(zip(_NUMBERS, tf.unstack(row["numbers"]), strict=True))
    fields |= zip(_BYTES, tf.unstack(row["bytes"]), strict=True)
    num_frames = graph.checked(fields["num_frames"], fields["problem"] == "", fields["problem"])

    example = {key: fields[key] for key in ("index", "piece_id", "first_frame")}
    example |= {
        "inputs": row["inputs"][:num_frames],
        "notes": _note_table(fields["notes"]),
        "first_step": fields["first_step"],
        "stop_step": fields["stop_step"],
        "request": tf.io.decode_raw(fields["request"], tf.int32),
    }
    if options.token_format.event_encoding:
        rows = tf.io.decode_raw(fields["timed_tokens"], tf.int32)
        example["timed_tokens"] = tf.reshape(rows, [-1, 3])
    if options.mixes:
        example["num_windows"] = graph.int32(fields["num_windows"])
        example["note_windows"] = tf.io.decode_raw(fields["note_windows"], tf.int32)
    if options.is_training:
        return example | {"in_training": graph.int32(fields["in_training"])}

    config = options.spectrogram_config
    codec = options.token_format.codec
    frames = fields["first_frame"] + tf.range(num_frames)
    stop_sample = timing.first_sample(fields["first_frame"] + row["inputs"].shape[0], config)
    stop_step = timing.sample_to_step(stop_sample, codec)
    return example | {
        "unique_id": fields["piece_number"][None],
        "input_times": tf.cast(frames, tf.float64) / config.frames_per_second,
        "start_time": tf.cast(fields["first_step"], tf.float64) / codec.steps_per_second,
        "end_time": tf.cast(stop_step, tf.float64) / codec.steps_per_second,
        "audio_end": tf.cast(fields["first_frame"] + num_frames, tf.float64)
        / config.frames_per_second,
        "is_last": tf.cast(fields["is_last"], tf.bool),
        "reference": _note_table(fields["reference"]),
        "coverage": fields["coverage"],
    }


def _note_table(data: tf.Tensor) -> tf.Tensor:
    return tf.reshape(tf.io.decode_raw(data, tf.float64), [-1, len(COLUMNS)])
