"""The layout `folder`: audio files with MIDI files of the same name.

The layout `label_files` is the same folder's labels alone.
"""

import pathlib
import unicodedata

from mt3_events.audio.audio_files import AUDIO_SUFFIXES
from mt3_events.base.errors import InputError
from mt3_events.base.name_pairs import pair_names
from mt3_events.base.splits import SPLIT_NAMES, split_named, split_of
from mt3_events.corpora.listing import Listing
from mt3_events.corpora.sources import Source
from mt3_events.notes.midi.reader import MIDI_SUFFIXES
from mt3_events.notes.note_tables import TABLE_SUFFIXES

# Folders that sort files by kind are no part of a piece's name.
_KIND_FOLDERS = {"audio", "audios", "wav", "wavs", "flac", "mp3", "midi", "midis", "mid", "labels"}
_MANIFEST_HINT = "For labels in tables, list the files in a manifest.csv (docs/corpora.md)"
_FilesByName = dict[str, pathlib.PurePath]


def read(listing: Listing) -> list[Source]:
    """Pairs the files. Audio with no partner is skipped, and MIDI with none has no audio."""
    root = listing.root
    audio = _by_name(listing, AUDIO_SUFFIXES)
    labels = _by_name(listing, MIDI_SUFFIXES)
    partners = pair_names(audio, labels)
    if not partners and (audio or not labels):
        raise InputError(_no_pieces(listing, len(audio), len(labels)))

    table_stems = {file.stem for file in _with_suffix(listing, TABLE_SUFFIXES)}
    for name in sorted(audio.keys() - partners.keys()):
        if not listing.excludes(name):
            hint = f". {_MANIFEST_HINT}" if audio[name].stem in table_stems else ""
            listing.report.skip(audio[name], f"no MIDI file has this name{hint}")
    if split_named(root.resolve().name) and not any(map(split_of, labels)):
        listing.report.warn(
            f"{root} is named like one split. To keep given splits, build its parent."
        )

    sources = [
        Source(name, root / audio[name], root / labels[partner], split_of(name))
        for name, partner in partners.items()
    ]
    for name in labels.keys() - partners.values():
        sources.append(Source(name, None, root / labels[name], split_of(name)))
    return sources


def read_by_path(listing: Listing) -> list[Source]:
    """Returns every MIDI file as a piece, named by its path without the extension."""
    audio = {_piece_name(file): file for file in _with_suffix(listing, AUDIO_SUFFIXES)}
    labels = _with_suffix(listing, MIDI_SUFFIXES)
    partners = pair_names(audio, set(map(_piece_name, labels)))
    audio_of = {partner: listing.root / audio[name] for name, partner in partners.items()}
    sources: dict[str, Source] = {}
    for file in labels:
        name = file.with_suffix("").as_posix()
        if name in sources:
            name = file.as_posix()
        its_audio = audio_of.get(_piece_name(file))
        sources[name] = Source(name, its_audio, listing.root / file, split_of(name))
    if not sources:
        raise InputError(f"{listing.root} holds no MIDI file among its {len(listing.files)} files")
    return list(sources.values())


def _with_suffix(listing: Listing, suffixes: tuple[str, ...]) -> list[pathlib.PurePath]:
    return [file for file in listing.files if file.suffix.lower() in suffixes]


def _by_name(listing: Listing, suffixes: tuple[str, ...]) -> _FilesByName:
    """Returns one file for each piece's name. Of several, the one with the earlier suffix wins."""
    files = _with_suffix(listing, suffixes)
    files.sort(key=lambda file: suffixes.index(file.suffix.lower()))
    by_name: _FilesByName = {}
    for file in files:
        used = by_name.setdefault(_piece_name(file), file)
        if used != file:
            listing.report.skip(file, f"{used} has the same name and is used instead")
    return by_name


def _piece_name(file: pathlib.PurePath) -> str:
    """Returns `validation/a` for `val/audio/a.wav`."""
    folders = [
        SPLIT_NAMES.get(folder.casefold(), folder)
        for folder in file.parent.parts
        if folder.casefold() not in _KIND_FOLDERS
    ]
    return unicodedata.normalize("NFC", "/".join([*folders, file.stem]))


def _no_pieces(listing: Listing, num_audio: int, num_midi: int) -> str:
    """Returns a message that says what was seen and what was expected."""
    num_other = len(listing.files) - num_audio - num_midi
    seen = f"{num_audio} audio, {num_midi} MIDI and {num_other} other files"
    if listing.files:
        seen += f", such as {listing.files[0]}"
    message = (
        f"{listing.root} holds no piece: found {seen}. Expected audio "
        f"({', '.join(AUDIO_SUFFIXES)}) with MIDI of the same name, such as a.wav and a.mid."
    )
    if num_audio or num_midi:
        message += " If the rest lies beside this folder, build its parent."
    if not num_midi and _with_suffix(listing, TABLE_SUFFIXES):
        message += f" {_MANIFEST_HINT}."
    return message
