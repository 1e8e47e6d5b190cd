"""Makes one channel of several: their mean, unless they cancel each other."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from mt3_events.audio.audio_decoder import Block

# Channels cancel if their mean keeps less than this share of their energy. Unrelated channels
# keep a half in stereo, and an eighth if there are eight.
_CANCELLED_SHARE = 0.01
# Energies are measured on every so many samples. A prime keeps in step with few tones.
_ENERGY_STRIDE = 61
_UNSIGNED_ZERO = 128


def to_mono(
    blocks: Iterable[Block], read_again: Callable[[], Iterable[Block]], warn: Callable[[str], None]
) -> Iterator[tuple[np.ndarray, int]]:
    """Yields each block as float32 mono, with its rate.

    The first block that cancels has the whole file read again. If the whole cancels too, its
    loudest channel stands for it from that block on. So a passage in opposite phase changes
    nothing, and other files need no look ahead.
    """
    is_settled = False
    only_channel = None
    for block in blocks:
        if not is_settled and len(block.channels) > 1 and _cancels(*_energies(block)):
            is_settled = True
            only_channel = _loudest_if_cancelling(read_again())
            if only_channel is not None:
                warn("its channels cancel each other, so only one of them is read")
        channels = block.channels if only_channel is None else [block.channels[only_channel]]
        yield _mean(channels), block.rate


@np.errstate(invalid="ignore", over="ignore")
def _mean(channels: list[np.ndarray]) -> np.ndarray:
    """Returns the channels' mean as float32, with full scale at 1."""
    dtype = channels[0].dtype
    if len(channels) == 1 and dtype == np.float32:
        return channels[0]
    weight = np.float32(1 / len(channels))
    if dtype.kind != "f":
        # A power of two rounds nothing, so one product serves for both scale and weight.
        weight /= np.float32(2 ** (8 * dtype.itemsize - 1))
    mean = np.multiply(_signed(channels[0]), weight, dtype=np.float32)
    for channel in channels[1:]:
        mean += np.multiply(_signed(channel), weight, dtype=np.float32)
    return mean


def _signed(samples: np.ndarray) -> np.ndarray:
    return samples.astype(np.int16) - _UNSIGNED_ZERO if samples.dtype == np.uint8 else samples


@np.errstate(invalid="ignore", over="ignore")
def _energies(block: Block) -> tuple[float, np.ndarray]:
    """Returns the energy of the channels' mean, and that of each channel."""
    samples = np.array([_signed(channel[::_ENERGY_STRIDE]) for channel in block.channels], float)
    mean = samples.sum(axis=0) / len(samples)
    return np.square(mean).sum(), np.square(samples).sum(axis=1)


def _cancels(mean_energy: float, channel_energies: np.ndarray) -> bool:
    return mean_energy < _CANCELLED_SHARE * channel_energies.sum() / len(channel_energies)


def _loudest_if_cancelling(blocks: Iterable[Block]) -> int | None:
    mean_energies, channel_energies = zip(*map(_energies, blocks), strict=True)
    totals = np.sum(channel_energies, axis=0)
    if not _cancels(sum(mean_energies), totals):
        return None
    # Of channels about as loud, the first is taken, so that rounding cannot flip the sign.
    return int(np.argmax(totals >= totals.max() / 2))
