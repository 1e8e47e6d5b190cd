"""The layout `maps`: the pieces of music in MAPS. The recorded Disklavier is for testing."""

from collections.abc import Iterator

from mt3_events.corpora.layouts.releases import Release
from mt3_events.corpora.listing import Listing
from mt3_events.corpora.sources import Source

RELEASE = Release(
    contents="piano, synthesised and recorded",
    address="https://www.tsi.telecom-paristech.fr/aao/en/2010/07/08/maps-database-a-piano-"
    "database-for-multipitch-estimation-and-automatic-transcription-of-music/",
    licence="CC BY-NC-SA 2.0 FR for version 0.4; not confirmed for later ones",
    citation="Emiya, Badeau and David. Multipitch Estimation of Piano Sounds Using a New "
    "Probabilistic Spectral Smoothness Principle. IEEE TASLP 18(6), 2010",
)
MARKER = r"(?P<piano>[a-z\d]+)/MUS/MAPS_MUS-[^/]+_(?P=piano)\.mid"
MIDI = r"MAPS_[^/]+\.mid"
_LABELS = r"MAPS_MUS-(?P<piece>[^/]+)_(?P<piano>[a-z\d]+)\.mid"
_NOTES_AND_CHORDS = r"MAPS_(?!MUS-)[^/]+\.mid"
_DISKLAVIER = ("enstdkam", "enstdkcl")


def read(listing: Listing) -> Iterator[Source]:
    """Yields each recording as `<piano>/<piece>`, but no synthesised one of a test piece."""
    files = list(listing.matching(_LABELS))
    test_pieces = {match["piece"] for _, match in files if match["piano"].lower() in _DISKLAVIER}
    for path, match in files:
        piece = match["piece"]
        name = f"{match['piano']}/{piece}"
        audio = listing.audio(path.stem, path.parent) or listing.audio(path.stem)
        if match["piano"].lower() in _DISKLAVIER:
            yield Source(name, audio, path, "test", family=piece, program=0)
        elif piece not in test_pieces:
            yield Source(name, audio, path, "train", family=piece, program=0)
        elif not listing.excludes(name):
            listing.report.exclude(name, "the Disklavier plays this piece in the test split")

    if count := len(list(listing.matching(_NOTES_AND_CHORDS))):
        listing.report.warn(
            f"Files of single notes and chords are not read: {count}. The layout folder reads them."
        )
