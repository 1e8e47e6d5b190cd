"""Shifts a training window's pitch as a tape does, by playing it faster or slower."""

import dataclasses

import tensorflow as tf

from mt3_events.notes import timing
from mt3_events.preprocessors import graph

_SEMITONES_PER_OCTAVE = 12
_MIDI_PITCHES = (0, 127)


@dataclasses.dataclass(frozen=True)
class Shift:
    """One window's shift.

    Attributes:
        semitones: An int32 scalar; upwards if positive.
        speed: A float64 scalar: how many times as fast the window is played.
    """

    semitones: tf.Tensor
    speed: tf.Tensor

    def source_frames(self, num_frames: int) -> tf.Tensor:
        """Returns how many stored frames it takes to fill `num_frames` at this speed."""
        return tf.cast(tf.math.ceil(num_frames * self.speed), tf.int64)


def draw_shift(record: graph.Example, max_semitones: int, seed: tf.Tensor) -> Shift:
    """Draws whole semitones from -`max_semitones` to `max_semitones`, each as likely."""
    semitones = tf.random.stateless_uniform([], seed, -max_semitones, max_semitones + 1, tf.int32)
    semitones *= graph.int32(record["in_training"])  # Validation gets 0 semitones.
    speed = 2 ** (tf.cast(semitones, tf.float64) / _SEMITONES_PER_OCTAVE)
    return Shift(semitones, speed)


def shift_pitch(window: graph.Example, shift: Shift, num_frames: int) -> graph.Example:
    """Plays a window of `shift.source_frames(num_frames)` as `num_frames`, and moves its notes."""

    def unchanged() -> tuple[tf.Tensor, tf.Tensor]:
        return window["inputs"], window["notes"]

    def shifted() -> tuple[tf.Tensor, tf.Tensor]:
        frames = _resample(window["inputs"], shift.speed, num_frames)
        return frames, _move_notes(window, shift, num_frames)

    frames, notes = tf.cond(shift.semitones == 0, unchanged, shifted)
    frames = tf.ensure_shape(frames, [None, timing.FRAME_SAMPLES])
    return window | {"inputs": frames, "notes": notes}


def _resample(frames: tf.Tensor, speed: tf.Tensor, num_frames: int) -> tf.Tensor:
    """Returns the frames at another speed.

    A spectrum that is cut or padded, and turned back into fewer or more samples, holds the same
    cycles in another time. Cutting it also removes what would alias.
    """
    num_samples = num_frames * timing.FRAME_SAMPLES
    num_source_samples = graph.int32(tf.round(num_samples * speed))
    source = _cut_or_pad(tf.reshape(frames, [-1]), num_source_samples)
    spectrum = _cut_or_pad(tf.signal.rfft(source), num_samples // 2 + 1)
    # The inverse divides by its own length, which would scale the amplitude by the speed.
    samples = tf.signal.irfft(spectrum, [num_samples]) / tf.cast(speed, tf.float32)
    resampled = tf.reshape(samples, [num_frames, timing.FRAME_SAMPLES])
    # A window that was short, at the end of its piece, stays short.
    num_filled = tf.math.ceil(tf.cast(tf.shape(frames)[0], tf.float64) / speed)
    return resampled[: graph.int32(num_filled)]


def _move_notes(window: graph.Example, shift: Shift, num_frames: int) -> tf.Tensor:
    """Returns the notes as they sound after the shift, without any that leave MIDI's range."""
    start, end, pitch, velocity, program, is_drum, track = tf.unstack(window["notes"], axis=1)
    window_start = tf.cast(window["first_frame"], tf.float64) / timing.FRAMES_PER_SECOND
    window_seconds = num_frames / timing.FRAMES_PER_SECOND

    def at_new_speed(seconds: tf.Tensor) -> tf.Tensor:
        return window_start + tf.minimum((seconds - window_start) / shift.speed, window_seconds)

    start = at_new_speed(start)
    end = at_new_speed(end)
    # A drum's pitch names the instrument, so it stays.
    pitch += tf.cast(shift.semitones, tf.float64) * (1 - is_drum)
    notes = tf.stack([start, end, pitch, velocity, program, is_drum, track], axis=1)
    return graph.select(notes, graph.within(pitch, _MIDI_PITCHES))


def _cut_or_pad(values: tf.Tensor, size: tf.Tensor | int) -> tf.Tensor:
    """Returns a vector's first `size` values, with zeros for any that it lacks."""
    return tf.pad(values[:size], [[0, tf.maximum(size - tf.size(values), 0)]])
