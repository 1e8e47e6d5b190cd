"""The layout `mir-st500`: the sung notes of 500 pop songs, with its own split."""

from collections.abc import Iterator

from mt3_events.corpora.layouts import singing
from mt3_events.corpora.layouts.releases import NOT_CONFIRMED, Release
from mt3_events.corpora.listing import Listing
from mt3_events.corpora.sources import Source

RELEASE = Release(
    contents="singing in pop songs, with links in place of audio",
    address="https://github.com/york135/singing_transcription_ICASSP2021",
    licence=NOT_CONFIRMED,
    citation="Wang and Jang. On the Preparation and Validation of a Large-Scale Dataset of "
    "Singing Transcription. ICASSP 2021",
)
LABELS = r"MIR-ST500_corrected\.json"
_LAST_TRAINING_SONG = 400


def read(listing: Listing) -> Iterator[Source]:
    """Yields each song as `full_mix/<number>`, and as `voice_only/<number>` if it is separated."""
    for labels, _ in listing.matching(LABELS):
        songs = []
        for number in singing.song_numbers(labels):
            split = "train" if int(number) <= _LAST_TRAINING_SONG else "test"
            songs.append(singing.Song(number, None, labels, split, number=number))
        yield from singing.with_audio(listing, labels, songs)
