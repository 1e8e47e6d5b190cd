"""Remembers the sounds of the keys that were played last.

Music strikes the same keys again and again, and adding a remembered sound to a window costs a
hundredth of playing it. What is remembered changes the speed, and never a sample.
"""

import functools
import math
import threading
from typing import NamedTuple

import cachetools
import numpy as np

from mt3_events.audio.rendering import fluidsynth
from mt3_events.audio.rendering.fluidsynth import Key

MEMORY = 2**30  # In bytes, for each process. That is 9 hours of sound.

_BLOCK = 512
_LEAST_PEAK = 1e-9
_MOST_CHARACTERS = 2**17


class Character(NamedTuple):
    """What `fluidsynth.HeldKey` says of a key, without its samples."""

    has_sound: bool
    release_seconds: float
    exclusive_class: int


class _Packed(NamedTuple):
    """A held key's sound in half the space: int16 [blocks, samples], and [blocks, 1] scales."""

    blocks: np.ndarray
    scales: np.ndarray
    is_whole: bool
    character: Character


_lock = threading.Lock()
_remembered: cachetools.LRUCache[Key, _Packed] = cachetools.LRUCache(
    MEMORY, getsizeof=lambda packed: packed.blocks.nbytes + _BLOCK
)


@functools.lru_cache(_MOST_CHARACTERS)
def character_of(key: Key) -> Character:
    """Returns whether a key has a sound, and how that ends."""
    return _packed(key, 1).character


def samples_of(key: Key, first: int, stop: int, gain: float) -> np.ndarray:
    """Returns a new array with a part of a held key's sound, or less if that dies away sooner."""
    wanted = slice(first // _BLOCK, math.ceil(stop / _BLOCK))
    packed = _packed(key, wanted.stop)
    samples = packed.blocks[wanted].astype(np.float32)
    samples *= packed.scales[wanted] * np.float32(gain)
    num_before = wanted.start * _BLOCK
    return samples.ravel()[first - num_before : stop - num_before]


def forget() -> None:
    """Frees the memory."""
    character_of.cache_clear()
    with _lock:
        _remembered.clear()


def _packed(key: Key, num_blocks: int) -> _Packed:
    with _lock:
        packed = _remembered.get(key)
    if packed is not None:
        if packed.is_whole or len(packed.blocks) >= num_blocks:
            return packed
        # So that a key is not played anew for each longer note.
        num_blocks = max(num_blocks, 2 * len(packed.blocks))
    packed = _pack(fluidsynth.hold(key, num_blocks * _BLOCK))
    if _remembered.getsizeof(packed) <= _remembered.maxsize:
        with _lock:
            _remembered[key] = packed
    return packed


def _pack(held: fluidsynth.HeldKey) -> _Packed:
    """Each block has its own scale, so its values do not depend on how much was played."""
    rounded = math.ceil if held.is_whole else math.floor
    blocks = np.zeros((rounded(len(held.samples) / _BLOCK), _BLOCK), np.float32)
    blocks.ravel()[: len(held.samples)] = held.samples[: blocks.size]
    peaks = np.abs(blocks).max(axis=1, keepdims=True, initial=_LEAST_PEAK)
    scales = peaks / np.float32(np.iinfo(np.int16).max)
    character = Character(len(blocks) > 0, held.release_seconds, held.exclusive_class)
    return _Packed(np.rint(blocks / scales).astype(np.int16), scales, held.is_whole, character)
