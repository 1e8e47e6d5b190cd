"""Adds background noise to an example."""

import dataclasses
import functools

import numpy as np
import scipy.fft

from mt3_events.audio.samples import root_mean_square
from mt3_events.augmentation.effect import Effect, check_bounds
from mt3_events.augmentation.example import Example
from mt3_events.augmentation.sound_folders import Folder, Sound, sounds_in
from mt3_events.notes.timing import SAMPLE_RATE

_SLOPES = (0, -1, -2, -3, -4, -5, -6)  # Decibels an octave: white is 0, pink -3 and brown -6.
_MADE_SAMPLES = 2**18
_FLAT_BELOW_HZ = 40
# A recording's pauses hold noise too, so a window counts as no softer than this.
_LEAST_LEVEL = 10 ** (-45 / 20)


@dataclasses.dataclass(frozen=True)
class Noise(Effect):
    """Adds a stretch of noise from a random place. One that is too short is looped.

    Attributes:
        folder: One of noises, as audio files without music. By default it is white to brown.
        min_snr_db: The least by which the window's level is above the noise's, from -20.
        max_snr_db: The most, up to 100. A window counts as at least 45 dB below full scale.
        probability: The share of the examples that it changes.

    Raises:
        InputError: A value is out of its range, or a file of the folder cannot be used.
    """

    folder: Folder | None = None
    min_snr_db: float = 20.0
    max_snr_db: float = 50.0

    def _check(self) -> None:
        check_bounds(self, "min_snr_db", "max_snr_db", -20, 100)
        if self.folder is not None:
            sounds_in(self.folder)

    def _apply(self, example: Example, rng: np.random.Generator) -> Example:
        noises = _made_noises() if self.folder is None else sounds_in(self.folder)
        name, samples = noises[rng.integers(len(noises))]
        num_samples = len(example.audio)
        if len(samples) <= num_samples:
            noise = np.resize(np.roll(samples, rng.integers(len(samples))), num_samples)
        else:
            first = rng.integers(len(samples) - num_samples)
            noise = samples[first : first + num_samples]

        snr = rng.uniform(self.min_snr_db, self.max_snr_db)
        music_level = max(root_mean_square(example.audio), _LEAST_LEVEL)
        noise_level = root_mean_square(noise)
        gain = music_level / noise_level * 10 ** (-snr / 20) if noise_level else 0
        audio = example.audio + gain * noise
        return example.replace(audio=audio, change=f"{name}, {snr:.0f} dB below the music")


@functools.cache
def _made_noises() -> tuple[Sound, ...]:
    rng = np.random.default_rng(0)
    frequencies = scipy.fft.rfftfreq(_MADE_SAMPLES, 1 / SAMPLE_RATE)
    octaves = np.log2(np.maximum(frequencies / _FLAT_BELOW_HZ, 1))
    noises = []
    for slope in _SLOPES:
        white = scipy.fft.rfft(rng.standard_normal(_MADE_SAMPLES))
        samples = scipy.fft.irfft(white * 10 ** (slope * octaves / 20)).astype(np.float32)
        noises.append(Sound(f"noise of {slope} dB an octave", samples))
    return tuple(noises)
