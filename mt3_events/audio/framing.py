"""Cuts audio into a model's frames, whose rate need not be that of the stored frames.

A model that computes the log-mel itself takes *marked frames*: each holds its samples and then a
mark, which is 1 for audio and 0 for padding. Without it, padding could not be told from silence.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import soxr

from mt3_events.audio.log_mel import plain_log_mel
from mt3_events.audio.mel_filters import SpectrogramConfig
from mt3_events.notes.timing import SAMPLE_RATE, first_sample, frames_in


def cut_segments(
    blocks: Iterable[np.ndarray], segment_frames: int, config: SpectrogramConfig
) -> Iterator[np.ndarray]:
    """Cuts 16 kHz audio into consecutive segments of frames. The last may be short."""
    held = np.zeros(0, np.float32)
    first_frame = 0
    for block in blocks:
        held = np.append(held, block)
        while len(held) > (size := _segment_samples(first_frame, segment_frames, config)):
            yield as_frames(held[:size], segment_frames, config)
            held = held[size:]
            first_frame += segment_frames
    yield as_frames(held, min(frames_in(len(held), config), segment_frames), config)


def _segment_samples(first_frame: int, num_frames: int, config: SpectrogramConfig) -> int:
    return first_sample(first_frame + num_frames, config) - first_sample(first_frame, config)


def as_frames(audio: np.ndarray, num_frames: int, config: SpectrogramConfig) -> np.ndarray:
    """Returns 16 kHz audio as [num_frames, hop_width] at the config's rate, cut or filled up."""
    if config.sample_rate != SAMPLE_RATE:
        audio = soxr.resample(audio, SAMPLE_RATE, config.sample_rate)
    num_samples = num_frames * config.hop_width
    if len(audio) < num_samples:
        audio = np.concatenate([audio, np.zeros(num_samples - len(audio), np.float32)])
    return audio[:num_samples].reshape(num_frames, config.hop_width)


def mark_frames(frames: np.ndarray, length: int | None = None) -> np.ndarray:
    """Returns frames with their marks, as [length, hop_width + 1]. By default none is padding."""
    marked = np.empty((length or len(frames), frames.shape[1] + 1), np.float32)
    marked[: len(frames), :-1] = frames
    marked[: len(frames), -1] = 1
    marked[len(frames) :] = 0
    return marked


def log_mel_of_marked(marked: Any, config: SpectrogramConfig) -> Any:
    """Turns marked frames, in NumPy or JAX, into log-mel frames. Padding becomes zeros."""
    return plain_log_mel(marked[..., :-1], config) * marked[..., -1:]
