"""Lists the files of notes in a folder, in every format, for scoring."""

from mt3_events.audio.audio_files import AUDIO_SUFFIXES
from mt3_events.corpora.listing import Listing
from mt3_events.corpora.sources import Source
from mt3_events.notes.label_files import LABEL_SUFFIXES


def note_files(listing: Listing) -> list[Source]:
    """Returns each file of notes as a piece, named by its path without the extension.

    Of several files with one name, MIDI is used. Every other file is skipped with its reason,
    unless it is audio.
    """
    files = []
    for file in listing.files:
        if file.suffix.lower() in LABEL_SUFFIXES:
            files.append(file)
        elif file.suffix.lower() not in AUDIO_SUFFIXES:
            suffixes = ", ".join(LABEL_SUFFIXES)
            listing.report.skip(file, f"it is not read; notes are in {suffixes} files")

    sources: dict[str, Source] = {}
    for file in sorted(files, key=lambda file: LABEL_SUFFIXES.index(file.suffix.lower())):
        name = file.with_suffix("").as_posix()
        if name in sources:
            used = sources[name].labels.name
            listing.report.skip(file, f"{used} has the same name and is used instead")
        else:
            sources[name] = Source(name, None, listing.root / file)
    return [sources[name] for name in sorted(sources)]
