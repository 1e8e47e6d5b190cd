"""The layout `egdb`: an electric guitar, direct and through five amplifiers."""

import dataclasses
import pathlib

import numpy as np

from mt3_events.corpora.layouts import versions
from mt3_events.corpora.layouts.releases import NOT_CONFIRMED, Release
from mt3_events.corpora.listing import Listing
from mt3_events.corpora.sources import Source
from mt3_events.notes.columns import Notes

RELEASE = Release(
    contents="electric guitar, in six tones",
    address="https://ss12f32v.github.io/Guitar-Transcription/",
    licence=NOT_CONFIRMED,
    citation="Chen, Hsiao, Hsieh, Jang and Yang. Towards Automatic Transcription of Polyphonic "
    "Electric Guitar Music: A New Dataset and a Multi-Loss Transformer Model. ICASSP 2022",
)
LABELS = r"audio_label/(?P<take>[1-9]\d{0,2})\.midi"
_TONES = ("DI", "Ftwin", "JCjazz", "Marshall", "Mesa", "Plexi")
_PROGRAM = 26  # MT3's for a clean electric guitar.
_CORRECTION = "its program is 26, and a note ends when its string is played again"


@dataclasses.dataclass(frozen=True)
class _Take(Source):
    def read_labels(self, sustain: bool) -> Notes:
        notes = super().read_labels(sustain)
        strings = np.unique(notes.track)  # Each has a MIDI channel, and so a track.
        if len(strings) == 1:
            return notes  # An editor may have merged the channels, and chords must stay whole.
        end = notes.end.copy()
        for string in strings:
            is_on_string = notes.track == string
            onsets = notes.start[is_on_string]
            next_onsets = np.append(onsets, np.inf)[onsets.searchsorted(onsets, "right")]
            end[is_on_string] = np.minimum(end[is_on_string], next_onsets)
        return notes.replace(end=end)


def read(listing: Listing) -> list[Source]:
    """Returns each take as `<tone>/<number>`, with no split."""

    def find_audio(take: Source, tone: str) -> pathlib.Path | None:
        return listing.audio(take.id, take.labels.parent.parent / f"audio_{tone}")

    takes = []
    for path, match in listing.matching(LABELS):
        take = Source(match["take"], None, path)
        if not listing.as_published:
            take = _Take(take.id, None, path, program=_PROGRAM, corrections=(_CORRECTION,))
        takes.append(take)
    return versions.in_versions(listing, takes, _TONES, find_audio)
