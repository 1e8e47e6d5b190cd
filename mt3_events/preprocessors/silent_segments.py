"""Cuts stored records into segments that have notes and no audio, for pre-training on events."""

import tensorflow as tf

from mt3_events.base.errors import check_count
from mt3_events.notes.columns import COLUMNS
from mt3_events.preprocessors import graph


def cut_records(dataset: tf.data.Dataset, segment_frames: int) -> tf.data.Dataset:
    """Cuts each record's notes into consecutive segments, whose frames hold no samples."""
    check_count("segment_frames", segment_frames)

    def segments_of(record: graph.Example) -> tf.data.Dataset:
        notes = tf.reshape(tf.io.decode_raw(record["notes"], tf.float64), [-1, len(COLUMNS)])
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

    return dataset.flat_map(graph.unconverted(segments_of))
