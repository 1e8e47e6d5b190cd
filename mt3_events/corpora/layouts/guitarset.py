"""GuitarSet. Its third progression is for validation, as in MT3."""

import dataclasses
import json
from collections.abc import Iterator

import numpy as np

from mt3_events.base import text_files
from mt3_events.base.errors import InputError
from mt3_events.corpora.listing import Listing
from mt3_events.corpora.sources import Source
from mt3_events.notes.columns import DEFAULT_VELOCITY, Notes
from mt3_events.notes.note_tables import from_rows

LABELS = r"(?P<take>\d\d_[a-z]+(?P<progression>[123])-\d+-[^_/]+_(?:comp|solo))\.jams"
_PROGRAM = 24
_LATE = {"04_BN3-154-E_comp": 0.409, "04_Jazz1-200-B_comp": 0.309}
_DOUBLED = {"02_Funk2-119-G_comp": 10.86}


@dataclasses.dataclass(frozen=True)
class _Take(Source):
    late: float = 0
    doubled_at: float | None = None

    def read_labels(self, sustain: bool) -> Notes:
        text_files.check_size(self.labels)
        text = text_files.read(self.labels)
        try:
            strings = [
                a["data"] for a in json.loads(text)["annotations"] if a["namespace"] == "note_midi"
            ]
            rows = [
                [float(n[key]) for key in ("time", "duration", "value")] for s in strings for n in s
            ]
        except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
            raise InputError(f"{self.labels}: cannot be read as JAMS: {error!r}") from None
        if not strings:
            raise InputError(f"{self.labels}: it has no note_midi annotation")
        notes = from_rows(
            self.labels, ((t, t + d, p, DEFAULT_VELOCITY, _PROGRAM) for t, d, p in rows)
        )
        if self.doubled_at is not None:
            near = np.flatnonzero(np.abs(notes.start - self.doubled_at) < 0.03)
            again = np.delete(near, np.unique(notes.pitch[near], return_index=True)[1])
            notes = notes[np.delete(np.arange(len(notes)), again)]
        start, end = (np.maximum(times - self.late, 0) for times in (notes.start, notes.end))
        return notes.replace(start=start, end=end)


def read(listing: Listing) -> Iterator[Source]:
    for path, match in listing.matching(LABELS):
        name = match["take"]
        if listing.excludes(name):
            continue
        split = "validation" if match["progression"] == "3" else "train"
        take = _Take(name, None, path, split, name)
        if name in _LATE and not listing.as_published:
            why = f"its notes are moved {_LATE[name]} s earlier, to meet the audio"
            take = dataclasses.replace(take, late=_LATE[name], corrections=(why,))
        if name in _DOUBLED and not listing.as_published:
            why = f"the doubled note at {_DOUBLED[name]} s is read once"
            take = dataclasses.replace(take, doubled_at=_DOUBLED[name], corrections=(why,))
        # The two mono versions are variants. The six-channel ones only stand in for them.
        mono, wide = (
            [audio for kind in kinds if (audio := listing.audio(f"{name}_{kind}"))]
            for kinds in (("mic", "mix"), ("hex_cln", "hex"))
        )
        versions = [dataclasses.replace(take, id=a.stem, audio=a) for a in mono or wide[:1]]
        yield from versions or [take]
