"""Keeps sound at the time that its container gives it, where packets are missing."""

from collections.abc import Iterator

import av

# Timestamps are rounded, and a codec's frames overlap. A jump of less than this is no gap.
_LEAST_GAP_SECONDS = 0.035
# The first frames' times depend on how the encoder's delay is recorded.
_UNSURE_FRAMES = 3


def with_gaps_filled(frames: Iterator[av.AudioFrame], wait: float) -> Iterator[av.AudioFrame]:
    """Yields the frames, with silence for any jump in time and for `wait` seconds before all."""
    due = None
    for number, frame in enumerate(frames):
        time = frame.time
        gap = wait if number == 0 else 0.0
        if number >= _UNSURE_FRAMES and time is not None:
            due = time if due is None else due
            gap = time - due
        if gap < _LEAST_GAP_SECONDS:
            gap = 0
        yield from _silence(round(gap * frame.sample_rate), like=frame)
        if due is not None:
            due += gap + frame.samples / frame.sample_rate
        yield frame


def _silence(num_samples: int, like: av.AudioFrame) -> Iterator[av.AudioFrame]:
    for first in range(0, num_samples, like.sample_rate):
        size = min(like.sample_rate, num_samples - first)
        frame = av.AudioFrame(like.format.name, like.layout.name, size)
        frame.sample_rate = like.sample_rate
        frame.time_base = like.time_base
        zero = b"\x80" if like.format.name.startswith("u8") else b"\0"
        for plane in frame.planes:
            plane.update(zero * plane.buffer_size)
        yield frame
