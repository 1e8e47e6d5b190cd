"""The settings of MT3's log-mel spectrogram, with its window and its mel filters.

The window and the filters are computed in float32, operation by operation as TensorFlow computes
MT3's. More exact ones would differ from MT3's by their rounding, which shows in faint bins.
"""

import dataclasses
import functools

import numpy as np

from mt3_events.base.errors import InputError
from mt3_events.base.integer_config import IntegerConfig
from mt3_events.notes.timing import FRAME_SAMPLES, SAMPLE_RATE

FFT_SIZE = 2048
MEL_BINS = 512
MEL_LO_HZ = 20.0
MEL_HI_HZ = 7600.0
SILENCE = 1e-5  # What a bin of 0 becomes before the logarithm.

_MEL_BREAK_HZ = 700  # The mel scale is about linear below this, and logarithmic above it.
_MEL_FACTOR = 1127
_NUM_BANDS = 16
# log(1 + x) is about x times the ratio of these polynomials, from the highest power down.
_LOG_NUMERATOR = (0.18256296349849254, 1, 1)
_LOG_DENOMINATOR = (0.049616247954120038, 0.59923249590823520, 1.5, 1)


@dataclasses.dataclass(frozen=True)
class SpectrogramConfig(IntegerConfig):
    """The settings of the log-mel spectrogram. The defaults are MT3's.

    Attributes:
        sample_rate: The rate of the audio, in Hz.
        hop_width: The number of samples from one frame to the next.
        num_mel_bins: The number of mel bins, which span 20 to 7600 Hz.

    Raises:
        InputError: A setting is not a positive integer.
    """

    sample_rate: int = dataclasses.field(default=SAMPLE_RATE, metadata={"abbrev": "sr"})
    hop_width: int = dataclasses.field(default=FRAME_SAMPLES, metadata={"abbrev": "hw"})
    num_mel_bins: int = dataclasses.field(default=MEL_BINS, metadata={"abbrev": "mb"})

    @property
    def frames_per_second(self) -> float:
        """The rate of the frames: 125 by default."""
        return self.sample_rate / self.hop_width


MT3_SPECTROGRAM = SpectrogramConfig()


def check_config(config: SpectrogramConfig) -> None:
    """Raises InputError unless this is a config whose sample rate can hold the mel bins."""
    if not isinstance(config, SpectrogramConfig):
        raise InputError(f"spectrogram_config is {config!r}; expected a SpectrogramConfig")
    if config.sample_rate < 2 * MEL_HI_HZ:
        raise InputError(
            f"The sample rate is {config.sample_rate}. The mel bins reach {MEL_HI_HZ:.0f} Hz, "
            f"so it must be at least {2 * MEL_HI_HZ:.0f}"
        )


@functools.cache
def hann_window() -> np.ndarray:
    """Returns the periodic Hann window, as float32 [FFT_SIZE]."""
    angles = np.float32(2 * np.pi) * np.arange(FFT_SIZE, dtype=np.float32) / FFT_SIZE
    return 0.5 - 0.5 * np.cos(angles, dtype=np.float64).astype(np.float32)


@functools.cache
def mel_matrix(config: SpectrogramConfig) -> np.ndarray:
    """Returns float32 [FFT bins, mel bins]. Each bin is a triangle that ends at its neighbours."""
    check_config(config)
    fft_mels = _to_mel(_evenly(0, config.sample_rate / 2, FFT_SIZE // 2 + 1))[:, None]
    edges = _mel_edges(config)
    lower, centre, upper = edges[:-2], edges[1:-1], edges[2:]
    rising = (fft_mels - lower) / (centre - lower)
    falling = (upper - fft_mels) / (upper - centre)
    return np.maximum(np.minimum(rising, falling), 0)


def bin_hertz(config: SpectrogramConfig) -> np.ndarray:
    """Returns the frequency at the centre of each mel bin."""
    return _MEL_BREAK_HZ * np.expm1(_mel_edges(config)[1:-1] / _MEL_FACTOR)


@functools.cache
def mel_bands(config: SpectrogramConfig) -> list[tuple[slice, np.ndarray]]:
    """Splits the mel matrix into small blocks, which are faster to multiply by than the whole.

    Returns:
        For each band of neighbouring mel bins, the FFT bins that it draws on and their weights.
    """
    bands = []
    for weights in np.array_split(mel_matrix(config), min(_NUM_BANDS, config.num_mel_bins), axis=1):
        fft_bins = _span_of(weights.sum(axis=1) > 0)
        bands.append((fft_bins, weights[fft_bins]))
    return bands


@functools.cache
def sparse_weights(config: SpectrogramConfig) -> tuple[np.ndarray, np.ndarray]:
    """Returns each mel bin's span of FFT bins, as int32 [bins, 2], and their weights end to end."""
    columns = mel_matrix(config).T
    spans = [_span_of(column > 0) for column in columns]
    weights = np.concatenate([column[span] for column, span in zip(columns, spans, strict=True)])
    return np.array([(span.start, span.stop) for span in spans], np.int32), weights


def _span_of(is_used: np.ndarray) -> slice:
    """Returns the span from the first used bin to the last. If none is used, it holds bin 0."""
    used = np.flatnonzero(is_used).tolist() or [0]
    return slice(used[0], used[-1] + 1)


def _mel_edges(config: SpectrogramConfig) -> np.ndarray:
    """Returns the centres of the bins in mels, with one more point at each end."""
    lowest, highest = _to_mel(np.array([MEL_LO_HZ, MEL_HI_HZ], np.float32))
    return _evenly(lowest, highest, config.num_mel_bins + 2)


def _evenly(first: float, last: float, count: int) -> np.ndarray:
    """Returns `np.linspace`, computed in float32."""
    step = (np.float32(last) - np.float32(first)) / np.float32(count - 1)
    values = np.float32(first) + step * np.arange(count, dtype=np.float32)
    values[-1] = last
    return values


def _to_mel(hertz: np.ndarray) -> np.ndarray:
    return _MEL_FACTOR * _float32_log(1 + hertz / _MEL_BREAK_HZ)


def _float32_log(values: np.ndarray) -> np.ndarray:
    """Returns the logarithm with the rounding of TensorFlow's, which is a rational approximation.

    A filter's flank is a difference of mels, so their last bit moves a faint bin by up to 2e-4.
    """
    mantissa, exponent = np.frexp(values)
    is_low = mantissa < np.float32(0.5**0.5)
    near_zero = np.where(is_low, 2 * mantissa, mantissa) - 1
    numerator = np.polyval(np.array(_LOG_NUMERATOR, np.float32), near_zero)
    denominator = np.polyval(np.array(_LOG_DENOMINATOR, np.float32), near_zero)
    octaves = (exponent - is_low).astype(np.float32)
    return near_zero * numerator / denominator + octaves * np.float32(np.log(2))
