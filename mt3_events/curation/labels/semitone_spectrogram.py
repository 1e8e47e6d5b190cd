"""A spectrogram with one band for each semitone, in the recording's own tuning."""

import dataclasses
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import soxr

from mt3_events.notes.timing import SAMPLE_RATE

FRAME_RATE = 50
LOWEST_PITCH = 21
NUM_BANDS = 96  # Up to 6.6 kHz.
_FRAMES_AT_ONCE = 500

_TUNING_FRAMES = 64
_TUNING_WINDOW = 2048
_TUNING_BINS = slice(20, 512)  # From 150 Hz to 4 kHz.


class _Register(NamedTuple):
    """Pitches that share a window: a long one parts low pitches, a short one keeps time."""

    pitches: range
    sample_rate: int
    window: int
    fft_size: int


_REGISTERS = (
    _Register(range(LOWEST_PITCH, 50), sample_rate=1000, window=192, fft_size=512),
    _Register(range(50, 84), sample_rate=4000, window=384, fft_size=768),
    _Register(range(84, LOWEST_PITCH + NUM_BANDS), SAMPLE_RATE, window=768, fft_size=768),
)


@dataclasses.dataclass(frozen=True)
class Semitones:
    """The spectrogram of a piece.

    Attributes:
        magnitudes: float32 [frames, bands]. Frame `f` is centred on `f / FRAME_RATE` seconds.
        tuning: By how many semitones the bands lie above concert pitch, from -0.5 to 0.5.
    """

    magnitudes: np.ndarray
    tuning: float


def semitones(samples: np.ndarray) -> Semitones:
    """Returns the spectrogram of float32 samples at 16 kHz."""
    tuning = _tuning(samples)
    num_frames = len(samples) * FRAME_RATE // SAMPLE_RATE + 1
    registers: list[np.ndarray] = []
    signal, sample_rate = samples, SAMPLE_RATE
    for register in reversed(_REGISTERS):
        if register.sample_rate != sample_rate:
            signal = soxr.resample(signal, sample_rate, register.sample_rate, "LQ")
            sample_rate = register.sample_rate
        filters = _filters(register, tuning)
        hop = sample_rate // FRAME_RATE
        blocks = spectra(signal, num_frames, hop, register.window, register.fft_size)
        energy = np.concatenate([np.square(block[:, : len(filters)]) @ filters for block in blocks])
        registers.insert(0, np.sqrt(energy))
    return Semitones(np.concatenate(registers, axis=1), tuning)


def spectra(
    signal: np.ndarray, num_frames: int, hop: int, window: int, fft_size: int
) -> Iterator[np.ndarray]:
    """Yields blocks of magnitudes, [frames, bins], of frames that are centred `hop` apart."""
    from scipy import fft  # Slow to import, and few commands need it.

    padded = np.pad(signal, (window // 2, window + hop))
    frames = np.lib.stride_tricks.sliding_window_view(padded, window)[::hop][:num_frames]
    taper = (np.hanning(window) * 4 / window).astype(np.float32)
    for first in range(0, num_frames, _FRAMES_AT_ONCE):
        yield np.abs(fft.rfft(frames[first : first + _FRAMES_AT_ONCE] * taper, fft_size))


def hertz(pitch: np.ndarray) -> np.ndarray:
    """Returns the frequencies of MIDI pitches, which may be fractions."""
    return 440 * 2 ** ((pitch - 69) / 12)


def _filters(register: _Register, tuning: float) -> np.ndarray:
    """Returns a triangle around each pitch, as [bins, bands], up to the last bin that counts."""
    centres = hertz(np.array(register.pitches) + tuning)
    bin_hertz = register.sample_rate / register.fft_size
    half_widths = np.maximum(centres * (2 ** (1 / 12) - 1), bin_hertz)
    bins = np.arange(0, centres[-1] + half_widths[-1], bin_hertz)
    triangles = np.maximum(1 - np.abs(bins[:, None] - centres) / half_widths, 0)
    return (triangles * register.window / register.fft_size).astype(np.float32)


def _tuning(samples: np.ndarray) -> float:
    """Returns the mean distance of some frames' spectral peaks from the nearest semitone."""
    hop = max(len(samples) // _TUNING_FRAMES, 1)
    (magnitudes,) = spectra(samples, _TUNING_FRAMES, hop, _TUNING_WINDOW, _TUNING_WINDOW)
    levels = np.log(magnitudes[:, _TUNING_BINS] + 1e-9)
    below, middle, above = levels[:, :-2], levels[:, 1:-1], levels[:, 2:]
    is_peak = (middle > below) & (middle > above)
    below, middle, above = below[is_peak], middle[is_peak], above[is_peak]

    # A parabola through three bins places a peak between them.
    between = (below - above) / (2 * (below - 2 * middle + above))
    bins = _TUNING_BINS.start + 1 + np.nonzero(is_peak)[1] + between
    from_a4 = 12 * np.log2(bins * SAMPLE_RATE / _TUNING_WINDOW / 440)
    # Distances wrap around at a semitone, so they are averaged as angles.
    mean = np.sum(np.exp(2 * middle) * np.exp(2j * np.pi * from_a4))
    return float(np.angle(mean) / (2 * np.pi))
