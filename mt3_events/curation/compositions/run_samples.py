"""What the search for compositions keeps of a piece: a sample of the runs in each voice.

The sample is the runs with the lowest hashes. Below the lower of their two ceilings, two voices
have therefore kept the same runs of whatever they share.
"""

import dataclasses

import numpy as np

from mt3_events.curation.compositions.interval_runs import (
    HASH_BITS,
    distinctive_runs,
    keeps_to_a_figure,
)
from mt3_events.curation.compositions.voices import JOINT_LINE, SKYLINE, TEXTURE, voices
from mt3_events.notes.columns import Notes

# The runs to keep of a voice. A texture needs more, since performances share less of it.
_TEXTURE_SAMPLE = 256
_LINE_SAMPLE = 64
# A long voice keeps at least one run in 4, so that enough of them lie in any minute of it.
_LOWEST_CEILING = 2**HASH_BITS // 4
_HIGHEST_CEILING = 2**HASH_BITS - 1


@dataclasses.dataclass(frozen=True, eq=False)
class RunSample:
    """A sample of a piece's runs, in the order of their hashes.

    Attributes:
        hashes: The hash of each run.
        voice: The voice that each run lies in.
        place: The note of that voice at which each run first starts.
        ceilings: For each voice, the hash up to which its runs are kept.
        heights: The mean pitch of each voice.
        is_figure: Whether each voice keeps to one short figure, such as an arpeggio.
    """

    hashes: np.ndarray
    voice: np.ndarray
    place: np.ndarray
    ceilings: np.ndarray
    heights: np.ndarray
    is_figure: np.ndarray


def sample_runs(notes: Notes) -> RunSample:
    """Returns what the search for compositions needs of a piece. Drums and note ends are unused."""
    pitches_by_voice = voices(notes)
    hashes = []
    places = []
    ceilings = []
    for voice, (runs, starts) in enumerate(distinctive_runs(pitches_by_voice)):
        ceiling = _ceiling(runs, _TEXTURE_SAMPLE if voice == TEXTURE else _LINE_SAMPLE)
        is_kept = runs <= ceiling
        hashes.append(runs[is_kept])
        places.append(starts[is_kept])
        ceilings.append(ceiling)

    heights = [pitches.sum() / max(len(pitches), 1) for pitches in pitches_by_voice]
    is_figure = np.array([keeps_to_a_figure(pitches) for pitches in pitches_by_voice])
    # What is left of a figure without its dips is less regular, but just as common.
    is_figure[SKYLINE] |= is_figure[JOINT_LINE]

    voice_of_run = np.repeat(np.arange(len(hashes)), [len(runs) for runs in hashes])
    all_hashes = np.concatenate(hashes)
    order = np.argsort(all_hashes, kind="stable")
    place = np.concatenate(places)[order]
    return RunSample(
        hashes=all_hashes[order],
        voice=voice_of_run[order].astype(np.uint8),
        place=place.astype(np.min_scalar_type(place.max(initial=0))),
        ceilings=np.array(ceilings, np.uint32),
        heights=np.array(heights, np.float32),
        is_figure=is_figure,
    )


def _ceiling(sorted_hashes: np.ndarray, sample_size: int) -> int:
    if len(sorted_hashes) <= sample_size:
        return _HIGHEST_CEILING
    return max(int(sorted_hashes[sample_size - 1]), _LOWEST_CEILING)
