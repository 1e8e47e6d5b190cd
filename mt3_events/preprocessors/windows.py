"""Cuts stored records into the windows of training and the segments of evaluation.

A window or segment has `inputs`, its float32 [frames, 128] samples, and `notes`, a float64 table of
at least the notes that bear on it, timed in seconds from the piece's start. `first_frame` is its
place in the piece, and `ends_piece` says whether it reaches the piece's end.
"""

from collections.abc import Mapping, Sequence

import tensorflow as tf

from mt3_events.augmentation.changes import Augmentation
from mt3_events.base.errors import InputError, check_count
from mt3_events.event_codec import Codec
from mt3_events.notes import timing
from mt3_events.notes.columns import COLUMNS
from mt3_events.preprocessors import graph, pitch_shift, stem_subsets
from mt3_events.stored.records import FRAME_BYTES, NOTE_BYTES

Lengths = Mapping[str, int] | None
_NO_AUGMENTATION = Augmentation()


def window_frames(sequence_length: Lengths) -> int:
    """Returns the length of the inputs in frames, and raises InputError if none is given."""
    if not sequence_length or "inputs" not in sequence_length:
        raise InputError('The task needs lengths, such as {"inputs": 256, "targets": 1024}')
    check_count("The length of inputs", sequence_length["inputs"])
    return int(sequence_length["inputs"])


def random_windows(
    dataset: tf.data.Dataset,
    sequence_length: Lengths,
    augmentation: Augmentation = _NO_AUGMENTATION,
) -> tf.data.Dataset:
    """Takes one window from each record, with any subset of stems and any pitch shift."""
    num_frames = window_frames(sequence_length)

    def random_window(record: graph.Example, seeds: Sequence[tf.Tensor]) -> graph.Example:
        # The shift is drawn first, since a faster window needs more of the record.
        if augmentation.pitch_shift:
            shift = pitch_shift.draw_shift(record, augmentation.pitch_shift, seeds[1])
            source_frames = shift.source_frames(num_frames)
        else:
            source_frames = tf.constant(num_frames, tf.int64)
        start = _draw_start(record, source_frames, seeds[0])
        window = _cut_window(record, start, source_frames) | {"in_training": record["in_training"]}
        if augmentation.uses_stems:
            window = stem_subsets.keep_random_stems(window, record, start, augmentation, seeds[2])
        if augmentation.pitch_shift:
            window = pitch_shift.shift_pitch(window, shift, num_frames)
        return window

    return graph.preprocessor(random_window, num_seeds=3)(dataset)


def _draw_start(record: graph.Example, num_frames: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
    """Draws a window's first frame within a record.

    The start is drawn as if windows could hang over both ends, so that no frame is rarer than the
    rest, and is then moved inside. Only at the end of a piece does a window stay short, as the last
    segment of a transcription is.
    """
    record_frames = record["num_frames"]
    start = tf.random.stateless_uniform([], seed, 1 - num_frames, record_frames, tf.int64)
    piece_goes_on = record_frames < record["piece_frames"] - record["first_frame"]
    start = tf.where(piece_goes_on, tf.minimum(start, record_frames - num_frames), start)
    return tf.maximum(start, 0)


def consecutive_segments(
    dataset: tf.data.Dataset, codec: Codec, sequence_length: Lengths
) -> tf.data.Dataset:
    """Cuts each piece, which is a batch of records, into segments with what the scores need.

    The `reference` of a piece's first segment holds all the piece's notes. The others' is empty.
    """
    num_frames = window_frames(sequence_length)

    def segments_of(piece: graph.Example) -> tf.data.Dataset:
        # The first record's features, for those that are the same throughout the piece.
        shared = {key: values[0] for key, values in piece.items() if values.shape.rank}
        new_notes = _new_notes(piece)

        def segment_at(frame: tf.Tensor) -> graph.Example:
            record = shared | _join_overlapped_records(piece, new_notes, frame, num_frames)
            segment = _cut_window(record, frame - record["first_frame"], num_frames)
            frame_numbers = frame + tf.range(tf.shape(segment["inputs"], tf.int64)[0])
            num_reference_records = tf.where(frame == 0, tf.size(piece["first_frame"]), 0)
            reference = tf.strings.reduce_join(new_notes[:num_reference_records])
            return segment | {
                "unique_id": shared["piece_index"][None],
                "input_times": tf.cast(frame_numbers, tf.float64) / timing.FRAMES_PER_SECOND,
                "start_time": _step_seconds(frame, codec),
                "end_time": _step_seconds(frame + num_frames, codec),
                "is_last": segment["ends_piece"],
                "reference": _decode_notes(reference),
            }

        first_frames = tf.data.Dataset.range(0, shared["piece_frames"], num_frames)
        return graph.preprocessor(segment_at)(first_frames)

    return dataset.flat_map(tf.autograph.experimental.do_not_convert(segments_of))


def _new_notes(piece: graph.Example) -> tf.Tensor:
    """Returns the bytes of each record's notes, without those carried over from earlier records."""
    carried_bytes = graph.int32(piece["carried_notes"]) * NOTE_BYTES
    return tf.strings.substr(piece["notes"], carried_bytes, tf.strings.length(piece["notes"]))


def _join_overlapped_records(
    piece: graph.Example, new_notes: tf.Tensor, frame: tf.Tensor, num_frames: int
) -> graph.Example:
    """Joins only the records that a segment overlaps, so the piece's length does not matter."""
    record_starts = piece["first_frame"]
    # How many records have begun by the segment's first frame, and how many by its last.
    counts = graph.count_below(record_starts, tf.stack([frame + 1, frame + num_frames]))
    second, stop = tf.unstack(counts)
    first = second - 1
    # The first record brings the notes that it carries over. The others would repeat them.
    notes = tf.concat([piece["notes"][first:second], new_notes[second:stop]], axis=0)
    return {
        "audio": tf.strings.reduce_join(piece["audio"][first:stop]),
        "notes": tf.strings.reduce_join(notes),
        "first_frame": record_starts[first],
    }


def _step_seconds(frame: tf.Tensor, codec: Codec) -> tf.Tensor:
    """Returns a frame's time in seconds, rounded down to the codec's steps."""
    return tf.cast(timing.frame_to_step(frame, codec), tf.float64) / codec.steps_per_second


def silent_segments(dataset: tf.data.Dataset, segment_frames: int) -> tf.data.Dataset:
    """Cuts each record's notes into consecutive segments, whose frames hold no samples."""
    check_count("segment_frames", segment_frames)

    def segments_of(record: graph.Example) -> tf.data.Dataset:
        notes = _decode_notes(record["notes"])
        record_stop = record["first_frame"] + record["num_frames"]

        def segment_at(frame: tf.Tensor) -> graph.Example:
            stop = tf.minimum(frame + segment_frames, record_stop)
            return {
                "inputs": tf.zeros([stop - frame, 0]),
                "notes": notes,
                "first_frame": frame,
                "ends_piece": stop == record["piece_frames"],
            }

        first_frames = tf.data.Dataset.range(record["first_frame"], record_stop, segment_frames)
        return graph.preprocessor(segment_at)(first_frames)

    return dataset.flat_map(tf.autograph.experimental.do_not_convert(segments_of))


def _cut_window(
    record: graph.Example, start: tf.Tensor, num_frames: tf.Tensor | int
) -> graph.Example:
    """Returns up to `num_frames` of a record from its frame `start`. Only those are decoded."""
    num_bytes = tf.cast(num_frames * FRAME_BYTES, tf.int64)
    audio_bytes = tf.strings.substr(record["audio"], start * FRAME_BYTES, num_bytes)
    frames = tf.reshape(tf.io.decode_raw(audio_bytes, tf.int16), [-1, timing.FRAME_SAMPLES])
    first_frame = record["first_frame"] + start
    stop_frame = first_frame + tf.shape(frames, tf.int64)[0]
    return {
        "piece_id": record["piece_id"],
        "inputs": tf.cast(frames, tf.float32) * record["audio_scale"],
        "notes": _decode_notes(record["notes"]),
        "first_frame": first_frame,
        "ends_piece": stop_frame == record["piece_frames"],
    }


def _decode_notes(note_bytes: tf.Tensor) -> tf.Tensor:
    """Returns stored notes as a float64 table with a row for each."""
    return tf.reshape(tf.io.decode_raw(note_bytes, tf.float64), [-1, len(COLUMNS)])
