"""The layout `urmp`, with MT3's programs and validation pieces."""

import dataclasses
import itertools
import pathlib
import re
from collections.abc import Iterator

from mt3_events.corpora.layouts.releases import Release
from mt3_events.corpora.listing import Listing
from mt3_events.corpora.sources import Ensemble, Source
from mt3_events.notes.columns import Notes
from mt3_events.notes.note_tables import read_note_table

RELEASE = Release(
    contents="chamber music, with stems",
    address="https://labsites.rochester.edu/air/projects/URMP.html",
    licence="reported as CC0 1.0; not confirmed",
    citation="Li, Liu, Dinesh, Duan and Sharma. Creating a Multi-Track Classical Music Performance "
    "Dataset for Multi-Modal Music Analysis. IEEE Transactions on Multimedia, 2018",
)
# Such as 01_Jupiter_vn_vc/Notes_2_vc_01_Jupiter.txt.
LABELS = (
    r"(?P<piece>(?P<number>\d\d)_[^_/]+_(?P<instruments>[a-z_]+))/"
    r"Notes_(?P<name>(?P<part>[1-9])_(?P<instrument>[a-z]+)_[^/]+)\.txt"
)
_PROGRAMS = {
    **{"vn": 40, "va": 41, "vc": 42, "db": 43},
    **{"tpt": 56, "tbn": 57, "tba": 58, "hn": 60},
    **{"sax": 64, "ob": 68, "bn": 70, "cl": 71, "fl": 73},
}
_VALIDATION = (1, 2, 12, 13, 24, 25, 31, 38, 39)


@dataclasses.dataclass(frozen=True)
class _Part(Source):
    def read_labels(self, sustain: bool) -> Notes:
        return read_note_table(self.labels, bare="onset,frequency,duration")


def read(listing: Listing) -> Iterator[Source]:
    """Yields a piece for each folder."""
    for folder, group in itertools.groupby(listing.matching(LABELS), lambda file: file[0].parent):
        files = list(group)
        candidates = [_part(listing, path, match) for path, match in files]
        parts = tuple(part for part in candidates if part)
        if not parts:
            continue
        _, match = files[0]
        # A mix with a part that has no labels would teach the model to miss that part.
        is_whole = len(parts) == len(_instruments(match))
        mix = listing.audio(f"AuMix_{match['piece']}", folder) if is_whole else None
        split = "validation" if int(match["number"]) in _VALIDATION else "train"
        yield Ensemble(match["piece"], mix, parts[0].labels, split, parts=parts)


def _instruments(match: re.Match[str]) -> dict[int, str]:
    """Returns the instrument that the folder's name gives each part, by the part's number."""
    return dict(enumerate(match["instruments"].lower().split("_"), 1))


def _part(listing: Listing, labels: pathlib.Path, match: re.Match[str]) -> Source | None:
    """Returns a part, or None after listing why it is left out."""
    number = int(match["part"])
    instrument = match["instrument"].lower()
    in_folder_name = _instruments(match).get(number, instrument)
    corrections: tuple[str, ...] = ()
    if in_folder_name != instrument and not listing.as_published:
        why = f"part {number} is {in_folder_name}, as its folder says, and not {instrument}"
        corrections = (why,)
        instrument = in_folder_name
    if instrument not in _PROGRAMS:
        listing.skip(labels, f"{instrument} is none of URMP's instruments")
        return None
    name = f"{match['piece']}/{number}"
    if listing.excludes(name):
        return None
    audio = listing.audio(f"AuSep_{match['name']}", labels.parent)
    return _Part(name, audio, labels, program=_PROGRAMS[instrument], corrections=corrections)
