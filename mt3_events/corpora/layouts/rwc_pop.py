"""The layout `rwc-pop`: the aligned MIDI of RWC 2.0's popular songs. It has no split."""

import dataclasses
import pathlib
import re
from collections.abc import Iterator

import numpy as np

from mt3_events.base import remarks
from mt3_events.corpora.layouts.releases import Release
from mt3_events.corpora.layouts.singing import SINGING
from mt3_events.corpora.listing import Listing
from mt3_events.corpora.sources import Source
from mt3_events.notes.columns import Notes
from mt3_events.notes.midi import midi_parser
from mt3_events.notes.midi.messages import NUM_CHANNELS

RELEASE = Release(
    contents="pop songs, with all their instruments",
    address="https://github.com/rwc-music/rwc-annotations and https://zenodo.org/records/17177919",
    licence="CC BY-NC 4.0 for the labels; not confirmed for the audio",
    citation="Goto, Hashiguchi, Nishimura and Oka. RWC Music Database: Popular, Classical and Jazz "
    "Music Databases. ISMIR 2002; Balke et al. RWC Revisited. TISMIR 9(1), 2026",
)
MARKER = r"MIDI_aligned/RWC-P/RWC_P\d{3}\.mid"
MIDI = r"RWC_[CGJPR]\d{3}[^/]*\.mid"
_LABELS = r"RWC_P\d{3}\.mid"
_OTHER_COLLECTIONS = r"RWC_[CGJR]\d{3}[^/]*\.mid"

# A known fault: an instrument, mostly the flute, stands in for the singer. Only a track's name
# tells. The whole name must match, since `GT MELO` and `Chorus Gt` are guitars.
_LEAD_VOICE = re.compile(r"(?:melo|melody|vocal)[ .\d]*", re.IGNORECASE)
_BACKING_VOICES = re.compile(r"(?:cho|chorus|sub vocal|(?:ji )?hamo)[ .\d]*", re.IGNORECASE)
_CHOIR = 52  # MT3's program for choirs and voices.
_SYNTH_PAD = 88  # For the synthesiser that General MIDI means by the singer's program.
_CORRECTION = "only its lead voice has the program 100, and any backing voices have 52"
# A track's header, and the size of its name where that is its first event, as throughout RWC.
_TRACK_START = re.compile(rb"MTrk.{4}(?:\x00\xff\x03(?P<size>[\x00-\x7f]))?", re.DOTALL)


@dataclasses.dataclass(frozen=True)
class _Song(Source):
    def read_labels(self, sustain: bool) -> Notes:
        notes = super().read_labels(sustain)
        names = _part_names(self.labels)
        lead = [part for part, name in enumerate(names) if _LEAD_VOICE.fullmatch(name)]
        backing = [part for part, name in enumerate(names) if _BACKING_VOICES.fullmatch(name)]
        if not lead:
            remarks.warn(self.labels, "no track is named as the singer's, who stays an instrument")

        program = np.where((notes.program == SINGING) & ~notes.is_drum, _SYNTH_PAD, notes.program)
        program[np.isin(notes.track, lead) & ~notes.is_drum] = SINGING
        program[np.isin(notes.track, backing) & ~notes.is_drum] = _CHOIR
        return notes.replace(program=program).sorted()


def read(listing: Listing) -> Iterator[Source]:
    """Yields the songs, with audio of the same name from anywhere in the folder."""
    for path, _ in listing.matching(_LABELS):
        audio = listing.audio(path.stem)
        if listing.as_published:
            yield Source(path.stem, audio, path)
        else:
            yield _Song(path.stem, audio, path, corrections=(_CORRECTION,))

    if count := len(list(listing.matching(_OTHER_COLLECTIONS))):
        listing.report.warn(
            f"Pieces of RWC's other collections are not read: {count}. "
            "The layout folder reads them."
        )


def _part_names(path: pathlib.Path) -> list[str]:
    """Returns the name of each part's MIDI track, in the order in which `read_midi` numbers them.

    A part is a channel of a track that has notes.
    """
    data = path.read_bytes()
    track_names = []
    for start in _TRACK_START.finditer(data):
        size = ord(start["size"]) if start["size"] else 0
        track_names.append(data[start.end() : start.end() + size].decode("latin-1").strip())
    messages = midi_parser.parse(data)
    parts = np.unique(messages.part[messages.starts_note])
    return [track_names[part // NUM_CHANNELS] for part in parts]
