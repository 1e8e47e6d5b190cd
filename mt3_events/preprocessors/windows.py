"""Cuts stored records into the windows of training and the segments of evaluation."""

from collections.abc import Mapping, Sequence

import tensorflow as tf

from mt3_events.augmentation.changes import Augmentation
from mt3_events.base.errors import InputError, check_count
from mt3_events.event_codec import Codec
from mt3_events.notes import timing
from mt3_events.notes.columns import COLUMNS
from mt3_events.preprocessors import augmenting, graph
from mt3_events.stored.records import FRAME_BYTES, NOTE_BYTES

Lengths = Mapping[str, int] | None
_NONE = Augmentation()


def random_windows(
    dataset: tf.data.Dataset, sequence_length: Lengths, changes: Augmentation = _NONE
) -> tf.data.Dataset:
    """Takes one window from each record.

    The start is drawn as if windows could hang over both ends, so that no frame is rarer than the
    rest, and is then moved inside. Only at the end of a piece does a window stay short, as the last
    segment of a transcription is.
    """
    length = window_frames(sequence_length)

    def random_window(record: graph.Example, seeds: Sequence[tf.Tensor]) -> graph.Example:
        frames, size = record["num_frames"], tf.constant(length, tf.int64)
        if most := changes.pitch_shift:
            semitones = tf.random.stateless_uniform([], seeds[1], -most, most + 1, tf.int32)
            semitones *= graph.int32(record["in_training"])
            speed = 2 ** (tf.cast(semitones, tf.float64) / 12)
            size = tf.cast(tf.math.ceil(length * speed), tf.int64)
        remaining = record["piece_frames"] - record["first_frame"]
        start = tf.random.stateless_uniform([], seeds[0], 1 - size, frames, tf.int64)
        start = tf.where(frames < remaining, tf.minimum(start, frames - size), start)
        start = tf.maximum(start, 0)
        window = _window(record, start, size) | {"in_training": record["in_training"]}
        if changes.uses_stems:
            window = _some_stems(window, record, start, changes, seeds[2])
        return augmenting.shift_pitch(window, semitones, speed, length) if most else window

    return graph.preprocessor(random_window, num_seeds=3)(dataset)


def _some_stems(
    window: graph.Example,
    record: graph.Example,
    start: tf.Tensor,
    changes: Augmentation,
    seed: tf.Tensor,
) -> graph.Example:
    each = graph.int32(record["num_frames"]) * FRAME_BYTES
    count = tf.strings.length(record["stems"]) // each * graph.int32(record["in_training"])

    def subset() -> tuple[tf.Tensor, tf.Tensor]:
        chosen = augmenting.choose_stems(count, changes, seed)
        sizes = tf.fill(tf.shape(chosen), tf.size(window["inputs"]) * 2)
        data = tf.strings.substr(
            record["stems"], chosen * each + graph.int32(start) * FRAME_BYTES, sizes
        )
        samples = tf.reduce_sum(tf.cast(tf.io.decode_raw(data, tf.int16), tf.float32), axis=0)
        played = tf.reduce_any(graph.int32(window["notes"][:, -1:]) == chosen, axis=1)
        inputs = tf.reshape(samples * record["audio_scale"], [-1, timing.FRAME_SAMPLES])
        return inputs, graph.select(window["notes"], played)

    inputs, notes = tf.cond(count > 0, subset, lambda: (window["inputs"], window["notes"]))
    return window | {"inputs": inputs, "notes": notes}


def consecutive_segments(
    dataset: tf.data.Dataset, codec: Codec, sequence_length: Lengths
) -> tf.data.Dataset:
    """Cuts each piece, a batch of records, into segments. The first holds the piece's notes."""
    length = window_frames(sequence_length)

    def seconds(frame: tf.Tensor) -> tf.Tensor:
        return tf.cast(timing.frame_to_step(frame, codec), tf.float64) / codec.steps_per_second

    def segments(piece: graph.Example) -> tf.data.Dataset:
        whole = {key: values[0] for key, values in piece.items() if values.shape.rank}
        starts = piece["first_frame"]
        carried = graph.int32(piece["carried_notes"]) * NOTE_BYTES
        own_notes = tf.strings.substr(piece["notes"], carried, tf.strings.length(piece["notes"]))

        def segment(frame: tf.Tensor) -> graph.Example:
            # Only the records that it overlaps are joined, so the piece's length does not matter.
            after, stop = tf.unstack(
                graph.count_below(starts, tf.stack([frame + 1, frame + length]))
            )
            first = after - 1
            notes = tf.concat([piece["notes"][first:after], own_notes[after:stop]], 0)
            record = whole | {
                "audio": tf.strings.reduce_join(piece["audio"][first:stop]),
                "notes": tf.strings.reduce_join(notes),
                "first_frame": starts[first],
            }
            window = _window(record, frame - starts[first], length)
            frames = frame + tf.range(tf.shape(window["inputs"], tf.int64)[0])
            reference = own_notes[: tf.where(frame == 0, tf.size(starts), 0)]
            return window | {
                "unique_id": whole["piece_index"][None],
                "input_times": tf.cast(frames, tf.float64) / timing.FRAMES_PER_SECOND,
                "start_time": seconds(frame),
                "end_time": seconds(frame + length),
                "is_last": window["ends_piece"],
                "reference": _notes(tf.strings.reduce_join(reference)),
            }

        return graph.preprocessor(segment)(tf.data.Dataset.range(0, whole["piece_frames"], length))

    return dataset.flat_map(tf.autograph.experimental.do_not_convert(segments))


def silent_segments(dataset: tf.data.Dataset, length: int) -> tf.data.Dataset:
    """Cuts each record's notes into consecutive segments, whose frames hold no samples."""
    check_count("segment_frames", length)

    def segments(record: graph.Example) -> tf.data.Dataset:
        notes, stop = _notes(record["notes"]), record["first_frame"] + record["num_frames"]

        def segment(frame: tf.Tensor) -> graph.Example:
            end = tf.minimum(frame + length, stop)
            return {
                "inputs": tf.zeros([end - frame, 0]),
                "notes": notes,
                "first_frame": frame,
                "ends_piece": end == record["piece_frames"],
            }

        frames = tf.data.Dataset.range(record["first_frame"], stop, length)
        return graph.preprocessor(segment)(frames)

    return dataset.flat_map(tf.autograph.experimental.do_not_convert(segments))


def _window(record: graph.Example, start: tf.Tensor, length: tf.Tensor | int) -> graph.Example:
    data = tf.strings.substr(
        record["audio"], start * FRAME_BYTES, tf.cast(length * FRAME_BYTES, tf.int64)
    )
    samples = tf.reshape(tf.io.decode_raw(data, tf.int16), [-1, timing.FRAME_SAMPLES])
    first_frame = record["first_frame"] + start
    return {
        "piece_id": record["piece_id"],
        "inputs": tf.cast(samples, tf.float32) * record["audio_scale"],
        "notes": _notes(record["notes"]),
        "first_frame": first_frame,
        "ends_piece": first_frame + tf.shape(samples, tf.int64)[0] == record["piece_frames"],
    }


def _notes(data: tf.Tensor) -> tf.Tensor:
    return tf.reshape(tf.io.decode_raw(data, tf.float64), [-1, len(COLUMNS)])


def window_frames(sequence_length: Lengths) -> int:
    if not sequence_length or "inputs" not in sequence_length:
        raise InputError('The task needs lengths, such as {"inputs": 256, "targets": 1024}')
    check_count("The length of inputs", sequence_length["inputs"])
    return int(sequence_length["inputs"])
