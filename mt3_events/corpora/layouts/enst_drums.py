"""The layout `enst-drums`. It has no official split, so drummer 3 is for testing, as in YourMT3."""

import dataclasses
import pathlib

import numpy as np

from mt3_events.audio.audio_files import read_audio
from mt3_events.audio.samples import summed
from mt3_events.corpora.layouts import versions
from mt3_events.corpora.layouts.drum_hits import DrumHits
from mt3_events.corpora.layouts.releases import Release
from mt3_events.corpora.listing import Listing
from mt3_events.corpora.sources import Source

RELEASE = Release(
    contents="drums, alone and with accompaniment",
    address="https://zenodo.org/records/21506051",
    licence="reported as CC BY-NC-ND 4.0, for research only; not confirmed",
    citation="Gillet and Richard. ENST-Drums: An Extensive Audio-Visual Database for Drum Signals "
    "Processing. ISMIR 2006",
)
LABELS = r"(?P<drummer>drummer_(?P<number>\d))/annotation/(?P<take>\d+_[^/]+)\.txt"
_VERSIONS = ("wet_mix", "dry_mix", "full_mix")
_DRUMS_SHARE = 2 / 3  # The usual balance of drums and accompaniment in work on this corpus.
# ADTOF's pitches, and for `ltr` and `mtr` those of the toms whose rims they are. A brush's `sweep`
# has none.
_PITCHES = {
    "bd": 35,
    **{"sd": 38, "sd-": 38, "rs": 38, "cs": 37},
    **{"chh": 42, "ohh": 46},
    **{"lft": 41, "lt": 45, "ltr": 45, "lmt": 47, "mt": 48, "mtr": 48},
    **{"cr": 49, "cr1": 49, "cr5": 49, "c1": 49, "cr2": 57, "c": 57, "c4": 57},
    **{"rc": 51, "rc1": 51, "rc3": 51, "rc2": 59, "rc4": 59},
    **{"ch": 52, "ch1": 52, "ch5": 52, "spl": 55, "spl2": 55},
    **{"cb": 56, "sticks": 75},
}


@dataclasses.dataclass(frozen=True, kw_only=True)
class _WithAccompaniment(DrumHits):
    """The drums in `audio`, mixed with the music that the drummer played along to."""

    accompaniment: pathlib.Path

    def files(self) -> list[pathlib.Path]:
        return [*super().files(), self.accompaniment]

    def read_audio(self) -> np.ndarray | None:
        drums = super().read_audio()
        if drums is None:
            return None
        accompaniment = read_audio(self.accompaniment)
        return summed([drums * _DRUMS_SHARE, accompaniment * (1 - _DRUMS_SHARE)])


def read(listing: Listing) -> list[Source]:
    """Returns each take as `<version>/<drummer>/<take>`. A `full_mix` is mixed as it is read."""

    def recording(take: Source, folder: str) -> pathlib.Path | None:
        # The drummers' takes can have the same names.
        return listing.audio(take.labels.stem, take.labels.parent.parent / "audio" / folder)

    def find_audio(take: Source, version: str) -> pathlib.Path | None:
        if version != "full_mix":
            return recording(take, version)
        return recording(take, "wet_mix") if recording(take, "accompaniment") else None

    takes = []
    for path, match in listing.matching(LABELS):
        name = f"{match['drummer']}/{match['take']}"
        split = "test" if match["number"] == "3" else "train"
        takes.append(DrumHits(name, None, path, split, pitches=_PITCHES))

    pieces = []
    for piece in versions.in_versions(listing, takes, _VERSIONS, find_audio, _is_released):
        accompaniment = recording(piece, "accompaniment")
        if accompaniment and piece.id.startswith("full_mix/"):
            piece = _WithAccompaniment(**vars(piece), accompaniment=accompaniment)
        pieces.append(piece)
    return versions.labelled_only(pieces, "drums")


def _is_released(take: Source, version: str) -> bool:
    return version != "full_mix" or "minus-one" in take.id
