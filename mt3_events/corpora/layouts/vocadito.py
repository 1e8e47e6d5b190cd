"""The layout `vocadito`: solo singing. It has no split, and a singer stays in one."""

from collections.abc import Iterator

from mt3_events.corpora.layouts.releases import Release
from mt3_events.corpora.layouts.singing import SINGING
from mt3_events.corpora.listing import Listing
from mt3_events.corpora.sources import Source
from mt3_events.files import tables

RELEASE = Release(
    contents="solo singing",
    address="https://zenodo.org/record/5578807",
    licence="CC BY 4.0",
    citation="Bittner, Pasalo, Bosch, Meseguer-Brocal and Rubinstein. vocadito: A Dataset of Solo "
    "Vocals with f0, Note, and Lyric Annotations. 2021",
)
LABELS = r"(?P<excerpt>vocadito_(?P<number>\d+))_notes(?P<annotator>A[12])\.csv"
_METADATA = r"vocadito_metadata\.csv"
_COLUMNS = "onset,frequency,duration"


def read(listing: Listing) -> Iterator[Source]:
    """Yields each excerpt once, with the notes of annotator A1, or of A2 if A1 is excluded."""
    singers = _singers(listing)
    labelled = set()
    for path, match in listing.matching(LABELS):  # They are sorted, so A1 comes first.
        name = match["excerpt"]
        if listing.excludes(f"{match['annotator']}/{name}") or (path.parent, name) in labelled:
            continue
        labelled.add((path.parent, name))
        singer = singers.get(int(match["number"]))
        audio = listing.audio(name)
        yield Source(name, audio, path, family=singer, program=SINGING, columns=_COLUMNS)


def _singers(listing: Listing) -> dict[float, str]:
    """Returns the singer of each excerpt, by its number."""
    singers = {}
    for table, _ in listing.matching(_METADATA):
        for row in tables.read_table(table, ["track_id", "singer_id"]):
            singers[row.number("track_id")] = row["singer_id"]
    if not singers:
        listing.report.warn("Without vocadito_metadata.csv, a singer may be in several splits.")
    return singers
