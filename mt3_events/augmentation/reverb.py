"""Puts an example into a room."""

import dataclasses
import functools

import numpy as np
import scipy.fft

from mt3_events.augmentation.effect import Effect, check_range, log_uniform
from mt3_events.augmentation.example import Example
from mt3_events.augmentation.sound_folders import Folder, sounds_in
from mt3_events.notes.timing import SAMPLE_RATE

# With a fixed set of rooms, each one's spectrum is worked out once.
_NUM_MADE_ROOMS = 128
_SHORTEST_DECAY_SECONDS = 0.1
_FIRST_ECHO_SECONDS = (0.003, 0.025)
_WET_DECIBELS = (-18, 3)  # The energy of the echoes, against the direct sound's.
_TREBLE_HZ = (1000, 5000)
_TREBLE_DECAYS = (0.3, 1.0)  # Walls and air absorb the treble sooner than the rest.
_KEPT_DECAY = 0.75  # The tail is cut after a fall of 45 dB.

_DIRECT_SHARE_OF_PEAK = 0.25  # An echo can be louder than the direct sound.
_SAMPLES_BEFORE_DIRECT = 8
_FFT_STEP = 2048


@dataclasses.dataclass(frozen=True)
class Reverb(Effect):
    """Convolves the audio with a room's impulse response, at about the same level.

    A response is moved so that its direct sound comes at once, and the labels stay right. Sounds
    from before the window leave no echo in it.

    Attributes:
        folder: One of impulse responses, as audio files. By default 128 rooms are made.
        max_decay_seconds: A made room's sound falls by 60 dB in 0.1 s to this long, at most 10.
        probability: The share of the examples that it changes.

    Raises:
        InputError: A value is out of its range, or a file of the folder cannot be used.
    """

    folder: Folder | None = None
    max_decay_seconds: float = 1.5

    def _check(self) -> None:
        check_range(self, "max_decay_seconds", _SHORTEST_DECAY_SECONDS, 10)
        if self.folder is not None:
            sounds_in(self.folder)

    def _apply(self, example: Example, rng: np.random.Generator) -> Example:
        num_rooms = _NUM_MADE_ROOMS if self.folder is None else len(sounds_in(self.folder))
        num_samples = len(example.audio)
        # Rounding up lets the short windows at the ends of pieces share their spectra.
        longest = -(-num_samples // _FFT_STEP) * _FFT_STEP
        name, room, size = _room_spectrum(self, int(rng.integers(num_rooms)), longest)
        spectrum = scipy.fft.rfft(example.audio, size)
        spectrum *= room
        audio = scipy.fft.irfft(spectrum, size, overwrite_x=True)[:num_samples]
        return example.replace(audio=audio, change=f"reverberation of {name}")


@functools.lru_cache(maxsize=4 * _NUM_MADE_ROOMS)
def _room_spectrum(reverb: Reverb, number: int, num_samples: int) -> tuple[str, np.ndarray, int]:
    """Returns a room's name, its spectrum, and the size of an FFT in which nothing wraps round."""
    if reverb.folder is None:
        name, response = _made_room(number, reverb.max_decay_seconds)
    else:
        name, recorded = sounds_in(reverb.folder)[number]
        response = _from_direct_sound(recorded)
    response = (response / np.linalg.norm(response))[:num_samples].astype(np.float32)
    size = scipy.fft.next_fast_len(num_samples + len(response), real=True)
    return name, scipy.fft.rfft(response, size), size


def _from_direct_sound(response: np.ndarray) -> np.ndarray:
    """Cuts off the time that the sound took to reach the microphone."""
    magnitudes = np.abs(response)
    direct = int(np.argmax(magnitudes >= _DIRECT_SHARE_OF_PEAK * magnitudes.max()))
    return response[max(direct - _SAMPLES_BEFORE_DIRECT, 0) :]


def _made_room(number: int, max_decay_seconds: float) -> tuple[str, np.ndarray]:
    """Returns a name and a response: an impulse, and then noise that dies away in two bands."""
    rng = np.random.default_rng(number)
    decay = log_uniform(rng, _SHORTEST_DECAY_SECONDS, max_decay_seconds)
    times = np.arange(round(decay * _KEPT_DECAY * SAMPLE_RATE)) / SAMPLE_RATE
    noise = rng.standard_normal(len(times))
    frequencies = scipy.fft.rfftfreq(len(times), 1 / SAMPLE_RATE)
    is_treble = frequencies > log_uniform(rng, *_TREBLE_HZ)
    treble = scipy.fft.irfft(scipy.fft.rfft(noise) * is_treble, len(times))
    treble_decay = decay * rng.uniform(*_TREBLE_DECAYS)

    response = (noise - treble) * 1e-3 ** (times / decay) + treble * 1e-3 ** (times / treble_decay)
    response[times < rng.uniform(*_FIRST_ECHO_SECONDS)] = 0
    wet_decibels = rng.uniform(*_WET_DECIBELS)
    response *= 10 ** (wet_decibels / 20) / np.linalg.norm(response)
    response[0] = 1
    return f"a room of {decay:.2f} s at {wet_decibels:+.0f} dB", response
