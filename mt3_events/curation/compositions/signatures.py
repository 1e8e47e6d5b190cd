"""What the search for compositions keeps of a piece: a sample of the runs in each voice."""

import dataclasses

import numpy as np

from mt3_events.base import array_runs
from mt3_events.curation.compositions.voices import voices
from mt3_events.notes.columns import Notes

RUN = 7
LINE_RUN = 7
TEXTURE = 0
JOINT_LINE = 1
_TEXTURE_SAMPLE = 256
_LINE_SAMPLE = 64
_LEAST_RATE = 1 / 16
_LEAST_PITCHES = 4
_MOST_TRACKS = 12
_HASHES = 2**32


@dataclasses.dataclass(frozen=True, eq=False)
class Signature:
    """A sample of a piece's runs, in the order of their hashes."""

    hashes: np.ndarray
    voice: np.ndarray
    place: np.ndarray
    ceilings: np.ndarray
    heights: np.ndarray


def signature(notes: Notes) -> Signature:
    """Returns what the search for compositions needs of a piece."""
    found = voices(notes)[: 2 + _MOST_TRACKS]
    hashes, places, ceilings = [], [], []
    for number, pitches in enumerate(found):
        size = _TEXTURE_SAMPLE if number == TEXTURE else _LINE_SAMPLE
        run, place = _runs(pitches, RUN if number == TEXTURE else LINE_RUN, number == TEXTURE)
        ceiling = _HASHES - 1
        if len(run) > size:
            ceiling = max(int(run[size - 1]), int(_LEAST_RATE * _HASHES))
        hashes.append(run[run <= ceiling])
        places.append(place[run <= ceiling])
        ceilings.append(ceiling)
    voice = np.repeat(np.arange(len(found)), list(map(len, hashes)))
    joined = np.concatenate(hashes)
    order = np.argsort(joined, kind="stable")
    return Signature(
        hashes=joined[order],
        voice=voice[order].astype(np.uint8),
        place=np.concatenate(places)[order].astype(np.int32),
        ceilings=np.array(ceilings, np.uint32),
        heights=np.array([pitches.sum() / max(len(pitches), 1) for pitches in found], np.float32),
    )


def _runs(pitches: np.ndarray, length: int, is_texture: bool) -> tuple[np.ndarray, np.ndarray]:
    count = max(len(pitches) - length, 0)
    intervals = (np.diff(pitches) + 128).astype(np.uint64)
    hashes = np.full(count, 1 + is_texture, np.uint64)
    classes = (1 << pitches % 12).astype(np.uint16)
    seen = classes[:count].copy()
    for offset in range(length):
        hashes = (hashes * np.uint64(257)) + intervals[offset : offset + count]
        seen |= classes[offset + 1 : offset + 1 + count]
    for _ in range(2):
        hashes *= np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(29)
    place = np.flatnonzero(np.bitwise_count(seen) >= _LEAST_PITCHES)
    short = (hashes[place] >> np.uint64(32)).astype(np.uint32)
    order = np.argsort(short, kind="stable")
    first = order[array_runs.opens_run(short[order])]
    return short[first], place[first]
