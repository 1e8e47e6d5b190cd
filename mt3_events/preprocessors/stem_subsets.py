"""Plays only a random subset of a piece's stems in a training window."""

import tensorflow as tf

from mt3_events.augmentation.changes import Augmentation
from mt3_events.notes import timing
from mt3_events.preprocessors import graph
from mt3_events.stored.records import FRAME_BYTES

_SAMPLE_BYTES = FRAME_BYTES // timing.FRAME_SAMPLES


def keep_random_stems(
    window: graph.Example,
    record: graph.Example,
    start: tf.Tensor,
    augmentation: Augmentation,
    seed: tf.Tensor,
) -> graph.Example:
    """Replaces a window's audio by the sum of some stems, and keeps only their notes.

    A window stays as it is outside training, and where its piece has no stems.

    Args:
        window: Cut from the record's full mix.
        record: Its `stems` are the stems' samples, one stem after another.
        start: The window's first frame within the record.
        augmentation: Gives the smallest and the largest subset.
        seed: Fixes the subset.

    Returns:
        The window, with other `inputs` and `notes`.
    """
    stem_bytes = graph.int32(record["num_frames"]) * FRAME_BYTES
    num_stems = tf.strings.length(record["stems"]) // stem_bytes
    num_stems *= graph.int32(record["in_training"])  # Validation counts as having none.

    def subset() -> tuple[tf.Tensor, tf.Tensor]:
        stems = _choose_stems(num_stems, augmentation, seed)
        offsets = stems * stem_bytes + graph.int32(start) * FRAME_BYTES
        sizes = tf.fill(tf.shape(stems), tf.size(window["inputs"]) * _SAMPLE_BYTES)
        stem_samples = tf.io.decode_raw(
            tf.strings.substr(record["stems"], offsets, sizes), tf.int16
        )
        samples = tf.reduce_sum(tf.cast(stem_samples, tf.float32), axis=0)
        frames = tf.reshape(samples * record["audio_scale"], [-1, timing.FRAME_SAMPLES])
        # A note's last column is its track, which is the number of its stem.
        tracks = graph.int32(window["notes"][:, -1:])
        is_played = tf.reduce_any(tracks == stems, axis=1)
        return frames, graph.select(window["notes"], is_played)

    def full_mix() -> tuple[tf.Tensor, tf.Tensor]:
        return window["inputs"], window["notes"]

    frames, notes = tf.cond(num_stems > 0, subset, full_mix)
    return window | {"inputs": frames, "notes": notes}


def _choose_stems(num_stems: tf.Tensor, augmentation: Augmentation, seed: tf.Tensor) -> tf.Tensor:
    """Returns the numbers of a random subset of the stems. Each allowed size is as likely."""
    min_stems, max_stems = augmentation.stems
    smallest = tf.minimum(num_stems, min_stems)
    largest = tf.minimum(num_stems, max_stems)
    # The first draw picks the size, and the others put the stems in a random order.
    draws = tf.random.stateless_uniform([num_stems + 1], seed)
    size = smallest + graph.int32(draws[0] * tf.cast(largest - smallest + 1, tf.float32))
    return graph.order(draws[1:])[: tf.minimum(size, largest)]
