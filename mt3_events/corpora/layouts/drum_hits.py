"""Reads label files that give a time and the name of a drum on each line."""

import collections
import dataclasses
from collections.abc import Mapping

from mt3_events.base import remarks
from mt3_events.corpora.sources import Source
from mt3_events.files import tables
from mt3_events.notes.columns import DEFAULT_VELOCITY, LATEST_TIME, Notes
from mt3_events.notes.note_tables import DRUMS, from_rows

_COLUMNS = ("onset", "label")
_TITLES = ("onset|time|seconds", "label|drum|class|subclass")  # If a user has added a header.
_HIT_SECONDS = 0.01  # As in MT3.


@dataclasses.dataclass(frozen=True, kw_only=True)
class DrumHits(Source):
    """A recording whose labels name drums.

    Attributes:
        pitches: The General MIDI pitch of each label. Letter case does not matter.
    """

    pitches: Mapping[str, int] = dataclasses.field(hash=False)

    def read_labels(self, sustain: bool) -> Notes:
        """Reads the hits. A warning names and counts those whose label has no pitch."""
        pitches = {label.casefold(): pitch for label, pitch in self.pitches.items()}
        hits = []
        unknown: collections.Counter[str] = collections.Counter()
        for row in tables.read_table(self.labels, _TITLES, bare=_COLUMNS):
            onset = row.number("onset")
            if not 0 <= onset <= LATEST_TIME:
                raise row.error(f"the onset is {row['onset']}; expected seconds from the start")
            label = row["label"].strip()  # MDB Drums pads it, and quotes keep the padding.
            if not label:
                raise row.error("it names no drum")
            pitch = pitches.get(label.casefold())
            if pitch is None:
                unknown[label] += 1
            else:
                hits.append((onset, onset + _HIT_SECONDS, pitch, DEFAULT_VELOCITY, DRUMS))

        if unknown:
            counts = ", ".join(f"{count} of {label!r}" for label, count in sorted(unknown.items()))
            remarks.warn(self.labels, f"hits are left out, as their label has no pitch: {counts}")
        elif not hits:
            remarks.warn(self.labels, "it holds no notes")
        return from_rows(self.labels, hits)
