"""Tells a user's own collection from a corpus that lies in it."""

from mt3_events.audio.audio_files import AUDIO_SUFFIXES
from mt3_events.base.splits import split_of
from mt3_events.corpora.listing import Listing
from mt3_events.notes.midi.reader import MIDI_SUFFIXES


def has_other_pieces(listing: Listing, own_midi: str | None) -> bool:
    """Returns whether a plain folder has pieces here that a corpus's layout would lose or move.

    These are MIDI files that the corpus does not come with, or that the user has sorted into
    splits. Where the folder holds audio, only those with audio of their name count.

    Args:
        listing: The folder.
        own_midi: Matches the MIDI files of the corpus, or is None if it has none.
    """
    own = {path for path, _ in listing.matching(own_midi)} if own_midi else set()
    others = [
        file
        for file in listing.files
        if file.suffix.lower() in MIDI_SUFFIXES
        and (listing.root / file not in own or split_of(file.as_posix()))
    ]
    if any(file.suffix.lower() in AUDIO_SUFFIXES for file in listing.files):
        return any(listing.audio(file.stem) for file in others)
    return bool(others)
