"""URMP, with MT3's programs and validation pieces."""

import dataclasses
import itertools
from collections.abc import Iterator

from mt3_events.corpora.listing import Listing
from mt3_events.corpora.sources import Ensemble, Source
from mt3_events.notes.columns import Notes
from mt3_events.notes.note_tables import read_note_table

LABELS = (
    r"(?P<piece>(?P<number>\d\d)_[^_/]+_(?P<codes>[a-z_]+))/"
    r"Notes_(?P<name>(?P<part>[1-9])_(?P<code>[a-z]+)_[^/]+)\.txt"
)
_PROGRAMS = {
    **{"vn": 40, "va": 41, "vc": 42, "db": 43, "tpt": 56, "tbn": 57, "tba": 58},
    **{"hn": 60, "sax": 64, "ob": 68, "bn": 70, "cl": 71, "fl": 73},
}
_VALIDATION = (1, 2, 12, 13, 24, 25, 31, 38, 39)


@dataclasses.dataclass(frozen=True)
class _Part(Source):
    def read_labels(self, sustain: bool) -> Notes:
        return read_note_table(self.labels, bare=("onset", "frequency", "duration"))


def read(listing: Listing) -> Iterator[Source]:
    for folder, group in itertools.groupby(listing.matching(LABELS), lambda row: row[0].parent):
        parts = []
        for path, match in group:
            piece, codes, code = (
                match["piece"],
                match["codes"].lower().split("_"),
                match["code"].lower(),
            )
            part = _Part(
                f"{piece}/{match['part']}", listing.audio(f"AuSep_{match['name']}", folder), path
            )
            in_folder = dict(enumerate(codes, 1)).get(int(match["part"]), code)
            if in_folder != code and not listing.as_published:
                why = f"part {match['part']} is {in_folder}, as its folder says, and not {code}"
                part, code = dataclasses.replace(part, corrections=(why,)), in_folder
            if code not in _PROGRAMS:
                listing.skip(path, f"{code} is none of URMP's instruments")
            elif not listing.excludes(part.id):
                parts.append(dataclasses.replace(part, program=_PROGRAMS[code]))
        # A mix with a part that has no labels would teach the model to miss it.
        mix = listing.audio(f"AuMix_{piece}", folder) if len(parts) == len(codes) else None
        split = "validation" if int(match["number"]) in _VALIDATION else "train"
        if parts:
            yield Ensemble(piece, mix, parts[0].labels, split, parts=tuple(parts))
