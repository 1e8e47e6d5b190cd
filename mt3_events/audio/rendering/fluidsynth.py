"""Plays single keys of a soundfont with FluidSynth's library.

Each key gets a new synthesizer. One that is reset keeps some state, so its samples would depend
on what it played before.
"""

import collections
import ctypes
import ctypes.util
import functools
import statistics
import threading
from typing import Any, NamedTuple

import numpy as np
import soxr

from mt3_events.base.errors import InputError
from mt3_events.notes.timing import SAMPLE_RATE

DRUM_BANK = 128

_RATE = 32000  # At 16 kHz, FluidSynth would fold a sample's high partials back among its low ones.
_CHUNK = 4096
_GAIN = 0.5
_SILENCE = 1e-6
_LONGEST_DELAY_CHUNKS = 2  # A key that is still silent after these has no sound.
_MOST_VOICES = 32
_LOADED_PRESETS = 256
_WHOLE_SETTINGS = {
    "synth.reverb.active": 0,
    "synth.chorus.active": 0,
    "synth.polyphony": _MOST_VOICES,
    "synth.lock-memory": 0,
}
# SoundFont 2's numbers of two of a voice's generators.
_VOLUME_RELEASE = 38
_EXCLUSIVE_CLASS = 57
_TIMECENTS_PER_OCTAVE = 1200
_NUM_LOG_LEVELS = 5

_POINTER = ctypes.c_void_p
_INT = ctypes.c_int
_TEXT = ctypes.c_char_p
# The result and the arguments of each function that is used.
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "fluid_set_log_function": (_POINTER, _INT, _POINTER, _POINTER),
    "new_fluid_settings": (_POINTER,),
    "fluid_settings_setint": (_INT, _POINTER, _TEXT, _INT),
    "fluid_settings_setnum": (_INT, _POINTER, _TEXT, ctypes.c_double),
    "new_fluid_synth": (_POINTER, _POINTER),
    "delete_fluid_synth": (None, _POINTER),
    "fluid_synth_sfload": (_INT, _POINTER, _TEXT, _INT),
    "fluid_synth_get_sfont_by_id": (_POINTER, _POINTER, _INT),
    "fluid_sfont_get_preset": (_POINTER, _POINTER, _INT, _INT),
    "fluid_synth_pin_preset": (_INT, _POINTER, _INT, _INT, _INT),
    "fluid_synth_unpin_preset": (_INT, _POINTER, _INT, _INT, _INT),
    "fluid_synth_start": (_INT, _POINTER, ctypes.c_uint, _POINTER, _INT, _INT, _INT, _INT),
    "fluid_synth_get_voicelist": (None, _POINTER, _POINTER, _INT, _INT),
    "fluid_synth_get_active_voice_count": (_INT, _POINTER),
    "fluid_voice_gen_get": (ctypes.c_float, _POINTER, _INT),
    "fluid_synth_write_float": (_INT, _POINTER, _INT, _POINTER, _INT, _INT, _POINTER, _INT, _INT),
}

# Synthesizers share a soundfont's samples, and count their uses without a lock of their own.
_lock = threading.RLock()
# The presets of uncompressed soundfonts whose samples are in memory, the last used last.
_loaded: collections.OrderedDict[tuple[int, ...], None] = collections.OrderedDict()


class Soundfont(NamedTuple):
    """A soundfont's file, and when it was last changed."""

    path: str
    changed_ns: int
    is_compressed: bool


class Key(NamedTuple):
    """One key of one preset, struck at one velocity."""

    soundfont: Soundfont
    bank: int
    program: int
    pitch: int
    velocity: int


class HeldKey(NamedTuple):
    """The sound of a key that is never let go.

    Attributes:
        samples: float32 at 16 kHz, from the first that is not silent. A key without sound has none.
        is_whole: Whether the sound has died away, so that no more samples would follow.
        release_seconds: How long it takes to fall by 96 dB once the key is let go.
        exclusive_class: Keys with the same number above 0 cut each other off, as hi-hats do.
    """

    samples: np.ndarray
    is_whole: bool
    release_seconds: float = 0.0
    exclusive_class: int = 0


_NO_SOUND = HeldKey(np.zeros(0, np.float32), is_whole=True)


def has_preset(soundfont: Soundfont, bank: int, program: int) -> bool:
    """Returns whether a soundfont has an instrument.

    Raises:
        InputError: The library is missing, or cannot read the file.
    """
    with _lock:
        return _preset(soundfont, bank, program) is not None


def hold(key: Key, num_samples: int) -> HeldKey:
    """Plays at least so many samples of a key, or all that it has.

    The work is done in chunks of one size, so more samples always begin with the same bits.
    """
    library = _library()
    with _lock:
        preset = _preset(key.soundfont, key.bank, key.program)
        if preset is None:
            return _NO_SOUND
        _load_samples(key)
        synth = library.new_fluid_synth(_settings(loads_on_demand=False))
        library.fluid_synth_start(synth, 0, preset, 0, 0, key.pitch, key.velocity)
    try:
        releases, classes = _generators(synth, _VOLUME_RELEASE, _EXCLUSIVE_CLASS)
        if not releases:
            return _NO_SOUND
        release_seconds = 2 ** (statistics.median_low(releases) / _TIMECENTS_PER_OCTAVE)
        return HeldKey(*_record(synth, num_samples), release_seconds, int(max(classes)))
    finally:
        with _lock:
            library.delete_fluid_synth(synth)


def _record(synth: int, num_samples: int) -> tuple[np.ndarray, bool]:
    """Returns a synthesizer's sound from where it begins, and whether that is all of it."""
    opening = np.concatenate([_next_chunk(synth) for _ in range(_LONGEST_DELAY_CHUNKS)])
    is_loud = np.abs(opening) > _SILENCE
    if not is_loud.any():
        return _NO_SOUND.samples, True

    resampler = soxr.ResampleStream(_RATE, SAMPLE_RATE, num_channels=1)
    chunk = opening[is_loud.argmax() :]
    parts = []
    while True:
        with _lock:
            is_whole = not _library().fluid_synth_get_active_voice_count(synth)
        parts.append(resampler.resample_chunk(chunk, last=is_whole))
        num_samples -= len(parts[-1])
        if is_whole or num_samples <= 0:
            return np.concatenate(parts), is_whole
        chunk = _next_chunk(synth)


def _next_chunk(synth: int) -> np.ndarray:
    left, right = np.empty((2, _CHUNK), np.float32)
    write = _library().fluid_synth_write_float
    write(synth, _CHUNK, left.ctypes.data, 0, 1, right.ctypes.data, 0, 1)
    return (left + right) / 2


def _generators(synth: int, *numbers: int) -> list[list[float]]:
    """Returns, for each of some generators, its value in each voice that plays."""
    library = _library()
    voices = (_POINTER * _MOST_VOICES)()
    with _lock:
        library.fluid_synth_get_voicelist(synth, voices, len(voices), -1)
    playing = [voice for voice in voices if voice]
    return [[library.fluid_voice_gen_get(voice, number) for voice in playing] for number in numbers]


def _load_samples(key: Key) -> None:
    """Brings a preset's samples into memory, and lets go of those that were used longest ago."""
    preset = (*_opened(key.soundfont), key.bank, key.program)
    if _library().fluid_synth_pin_preset(*preset):
        raise InputError(f"The samples of {key.soundfont.path} cannot be read")
    if key.soundfont.is_compressed:
        return  # They stay, since unpacking a piano takes seconds.
    _loaded[preset] = None
    _loaded.move_to_end(preset)
    if len(_loaded) > _LOADED_PRESETS:
        oldest, _ = _loaded.popitem(last=False)
        _library().fluid_synth_unpin_preset(*oldest)


@functools.cache
def _preset(soundfont: Soundfont, bank: int, program: int) -> int | None:
    library = _library()
    opened = library.fluid_synth_get_sfont_by_id(*_opened(soundfont))
    return library.fluid_sfont_get_preset(opened, bank, program)


@functools.cache
def _opened(soundfont: Soundfont) -> tuple[int, int]:
    """Returns a synthesizer that only holds the soundfont, and the soundfont's number in it."""
    library = _library()
    holder = library.new_fluid_synth(_settings(loads_on_demand=True))
    path = soundfont.path.encode(errors="surrogateescape")
    number = library.fluid_synth_sfload(holder, path, False)
    if number < 0:
        library.delete_fluid_synth(holder)
        raise InputError(f"FluidSynth cannot read {soundfont.path}; give another soundfont")
    return holder, number


@functools.cache
def _settings(loads_on_demand: bool) -> int:
    library = _library()
    settings = library.new_fluid_settings()
    for name, value in _WHOLE_SETTINGS.items():
        library.fluid_settings_setint(settings, name.encode(), value)
    library.fluid_settings_setint(settings, b"synth.dynamic-sample-loading", loads_on_demand)
    library.fluid_settings_setnum(settings, b"synth.sample-rate", _RATE)
    library.fluid_settings_setnum(settings, b"synth.gain", _GAIN)
    return settings


@functools.cache
def _library() -> ctypes.CDLL:
    name = ctypes.util.find_library("fluidsynth")
    library = ctypes.CDLL(name) if name else None
    if library is None or not all(hasattr(library, function) for function in _SIGNATURES):
        raise InputError(
            "A soundfont needs FluidSynth's library, 2.2 or later. Install fluidsynth with apt, "
            "conda or brew"
        )
    for function, (result, *arguments) in _SIGNATURES.items():
        getattr(library, function).restype = result
        getattr(library, function).argtypes = arguments
    for level in range(_NUM_LOG_LEVELS):
        library.fluid_set_log_function(level, None, None)
    return library
