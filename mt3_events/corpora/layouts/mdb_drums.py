"""The layout `mdb-drums`: MDB Drums' subclass labels, with the split of MIREX 2017."""

import dataclasses
import pathlib

from mt3_events.corpora.layouts import versions
from mt3_events.corpora.layouts.drum_hits import DrumHits
from mt3_events.corpora.layouts.releases import Release
from mt3_events.corpora.listing import Listing
from mt3_events.corpora.sources import Source

RELEASE = Release(
    contents="drums, alone and in a band",
    address="https://github.com/CarlSouthall/MDBDrums",
    licence="CC BY-NC-SA 4.0",
    citation="Southall, Wu, Lerch and Hockman. MDB Drums: An Annotated Subset of MedleyDB for "
    "Automatic Drum Transcription. ISMIR 2017",
)
LABELS = r"subclass/(?P<track>MusicDelta_(?P<style>[^/]+))_subclass\.txt"
_AUDIO_ENDINGS = {"drum_only": "Drum", "full_mix": "MIX"}
_TEST_STYLES = (
    *("beatles", "country1", "freejazz", "gospel", "grunge", "hendrix"),
    *("latinjazz", "modaljazz", "punk", "speedmetal", "swingjazz"),
)
# ADTOF's pitches. General MIDI has one snare for brushes, drags, flams, ghost notes and no snares.
_PITCHES = {
    "KD": 35,
    **{"SD": 38, "SDB": 38, "SDD": 38, "SDF": 38, "SDG": 38, "SDNS": 38, "SST": 37},
    **{"CHH": 42, "PHH": 44, "OHH": 46},
    **{"LFT": 41, "HFT": 43, "MHT": 48, "HIT": 50},
    **{"CRC": 49, "RDC": 51, "CHC": 52, "RDB": 53, "SPC": 55},
    "TMB": 54,
}


def read(listing: Listing) -> list[Source]:
    """Returns each track as `drum_only/<track>_Drum` and `full_mix/<track>_MIX`."""

    def find_audio(track: Source, version: str) -> pathlib.Path | None:
        return listing.audio(f"{track.id}_{_AUDIO_ENDINGS[version]}")

    tracks = []
    for path, match in listing.matching(LABELS):
        split = "test" if match["style"].casefold() in _TEST_STYLES else "train"
        tracks.append(DrumHits(match["track"], None, path, split, pitches=_PITCHES))

    pieces = []
    for piece in versions.in_versions(listing, tracks, list(_AUDIO_ENDINGS), find_audio):
        # `transcribe` names an estimate after the audio, and `score` pairs it with this id.
        version, _, _ = piece.id.partition("/")
        name = f"{piece.id}_{_AUDIO_ENDINGS[version]}"
        if not listing.excludes(name):
            pieces.append(dataclasses.replace(piece, id=name))
    return versions.labelled_only(pieces, "drums")
