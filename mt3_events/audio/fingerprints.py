"""A recording's fingerprint: the peaks of its spectrogram, which outlast gain, noise and codecs."""

import dataclasses

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mt3_events.notes.timing import SAMPLE_RATE

_WINDOW = 1024
_HOP = 256
FRAMES_PER_SECOND = SAMPLE_RATE / _HOP
NUM_BINS = 256  # Up to 4 kHz, which every codec and sample rate keeps.
_FIRST_BIN = 3
# A peak is the largest value within so many frames and bins.
_REACH_FRAMES = 4
_REACH_BINS = 3
# Each block of frames keeps its highest peaks. The first few of those are *strong*.
_BLOCK_FRAMES = 64
_PEAKS_A_BLOCK = 80
_STRONG_A_BLOCK = 26
_FAINTEST = 10 ** (-60 / 20)  # Beside the recording's highest peak.
_FRAMES_AT_ONCE = 16 * _BLOCK_FRAMES


@dataclasses.dataclass(frozen=True, eq=False)
class Fingerprint:
    """The peaks of a recording, in the order of time. An hour takes about a megabyte.

    Attributes:
        peaks: uint32 [peaks]. From the highest bit: the frame, the bin, and whether it is strong.
        num_frames: The recording's length.
    """

    peaks: np.ndarray
    num_frames: int

    @property
    def frames(self) -> np.ndarray:
        """The frame of each peak."""
        return (self.peaks // (2 * NUM_BINS)).astype(np.int64)

    @property
    def bins(self) -> np.ndarray:
        """The frequency bin of each peak."""
        return (self.peaks // 2 % NUM_BINS).astype(np.int64)

    @property
    def seconds(self) -> float:
        """The recording's length."""
        return self.num_frames / FRAMES_PER_SECOND

    def only(self, is_kept: np.ndarray) -> "Fingerprint":
        """Returns some of the peaks."""
        return Fingerprint(self.peaks[is_kept], self.num_frames)

    def strong(self) -> "Fingerprint":
        """Returns the peaks that are likely to show in any copy, also under other instruments."""
        return self.only(self.peaks % 2 == 1)


def fingerprint(samples: np.ndarray) -> Fingerprint:
    """Returns the fingerprint of float32 samples at 16 kHz."""
    num_frames = len(samples) // _HOP + 1
    parts = [_peaks_from(samples, first) for first in range(0, num_frames, _FRAMES_AT_ONCE)]
    frames, bins, heights = map(np.concatenate, zip(*parts, strict=True))

    blocks = frames // _BLOCK_FRAMES
    by_height = np.lexsort((-heights, blocks))
    ranks = np.empty_like(by_height)
    ranks[by_height] = np.arange(len(blocks)) - blocks.searchsorted(blocks)
    is_kept = (ranks < _PEAKS_A_BLOCK) & (heights > _FAINTEST * heights.max(initial=0))
    peaks = (frames * NUM_BINS + bins) * 2 + (ranks < _STRONG_A_BLOCK)
    return Fingerprint(peaks[is_kept & (frames < num_frames)].astype(np.uint32), num_frames)


def _peaks_from(samples: np.ndarray, first_frame: int) -> tuple[np.ndarray, ...]:
    """Returns the frame, the bin and the height of every peak in one run of frames."""
    from scipy import fft  # Slow to import, and few commands need it.

    first = (first_frame - _REACH_FRAMES) * _HOP - _WINDOW // 2
    length = (_FRAMES_AT_ONCE + 2 * _REACH_FRAMES - 1) * _HOP + _WINDOW
    part = samples[max(first, 0) : first + length]
    part = np.pad(part, (max(-first, 0), min(length - len(part) - max(-first, 0), 4 * _WINDOW)))
    windows = sliding_window_view(part, _WINDOW)[::_HOP] * np.hanning(_WINDOW).astype(np.float32)
    heights = np.abs(fft.rfft(windows)[:, :NUM_BINS])
    # Tilted, or the bass would have all the highest peaks.
    heights *= np.sqrt(np.arange(NUM_BINS, dtype=np.float32))

    over_time = _running_maximum(heights, _REACH_FRAMES)
    around = _running_maximum(np.pad(over_time.T, [(_REACH_BINS,) * 2, (0, 0)]), _REACH_BINS).T
    heights = heights[_REACH_FRAMES:-_REACH_FRAMES]
    is_peak = (heights == around) & (heights > 0)
    is_peak[:, :_FIRST_BIN] = False
    frames, bins = np.nonzero(is_peak)
    return frames + first_frame, bins, heights[frames, bins]


def _running_maximum(rows: np.ndarray, reach: int) -> np.ndarray:
    """Returns the largest value within `reach` rows, for each row that has so many around it."""
    count = len(rows) - 2 * reach
    largest = rows[:count].copy(order="K")
    for shift in range(1, 2 * reach + 1):
        np.maximum(largest, rows[shift : shift + count], out=largest)
    return largest
