"""Random changes to training windows, which their notes follow."""

import tensorflow as tf

from mt3_events.augmentation.changes import Augmentation
from mt3_events.notes import timing
from mt3_events.preprocessors import graph


def choose_stems(count: tf.Tensor, options: Augmentation, seed: tf.Tensor) -> tf.Tensor:
    """Returns the numbers of a random subset of `count` stems; each size is as likely."""
    least, most = (tf.minimum(count, bound) for bound in options.stems)
    draws = tf.random.stateless_uniform([count + 1], seed)
    size = least + graph.int32(draws[0] * tf.cast(most - least + 1, tf.float32))
    return graph.order(draws[1:])[: tf.minimum(size, most)]


def shift_pitch(
    window: graph.Example, semitones: tf.Tensor, speed: tf.Tensor, length: int
) -> graph.Example:
    """Plays a window of `length * speed` frames as `length` frames, by cutting its spectrum."""
    size, given = length * timing.FRAME_SAMPLES, tf.reshape(window["inputs"], [-1])
    taken = graph.int32(tf.round(size * speed))

    def resampled() -> tf.Tensor:
        spectrum = tf.signal.rfft(_fitted(given, taken))
        samples = tf.signal.irfft(_fitted(spectrum, size // 2 + 1), [size])
        frames = tf.math.ceil(tf.cast(tf.shape(window["inputs"])[0], tf.float64) / speed)
        scaled = tf.reshape(samples / tf.cast(speed, tf.float32), [length, timing.FRAME_SAMPLES])
        return scaled[: graph.int32(frames)]

    def moved() -> tf.Tensor:
        start, end, pitch, velocity, program, is_drum, track = tf.unstack(window["notes"], axis=1)
        origin = tf.cast(window["first_frame"], tf.float64) / timing.FRAMES_PER_SECOND
        latest = length / timing.FRAMES_PER_SECOND
        start, end = (
            origin + tf.minimum((times - origin) / speed, latest) for times in (start, end)
        )
        pitch += tf.cast(semitones, tf.float64) * (1 - is_drum)
        notes = tf.stack([start, end, pitch, velocity, program, is_drum, track], axis=1)
        return graph.select(notes, graph.within(pitch, (0, 127)))

    inputs, notes = tf.cond(
        semitones == 0, lambda: (window["inputs"], window["notes"]), lambda: (resampled(), moved())
    )
    return window | {
        "inputs": tf.ensure_shape(inputs, [None, timing.FRAME_SAMPLES]),
        "notes": notes,
    }


def gain_fn(decibels: float) -> graph.Preprocessor:
    def gain(example: graph.Example, seed: tf.Tensor) -> graph.Example:
        drawn = tf.random.stateless_uniform([], seed, -decibels, decibels)
        drawn *= tf.cast(example["in_training"], tf.float32)
        return example | {"inputs": example["inputs"] * 10 ** (drawn / 20)}

    return graph.preprocessor(gain, num_seeds=1)


def _fitted(values: tf.Tensor, size: tf.Tensor | int) -> tf.Tensor:
    return tf.pad(values[:size], [[0, tf.maximum(size - tf.size(values), 0)]])
