"""The layout `folder`: audio files with label files of the same name.

The layout `label_files` is the same folder's labels alone.
"""

import dataclasses
import pathlib
import unicodedata
from collections.abc import Collection

from mt3_events.audio.audio_files import AUDIO_SUFFIXES
from mt3_events.base.errors import InputError
from mt3_events.base.splits import SPLIT_NAMES, split_named, split_of
from mt3_events.corpora.listing import Listing
from mt3_events.corpora.sources import Source
from mt3_events.files.name_pairs import pair_names
from mt3_events.notes import event_tables
from mt3_events.notes.columns import Notes
from mt3_events.notes.label_files import TEXT_SUFFIXES, is_table
from mt3_events.notes.midi.reader import MIDI_SUFFIXES
from mt3_events.notes.table_columns import looks_like_notes

# Folders that sort files by kind are no part of a piece's name.
_KIND_FOLDERS = {"audio", "audios", "wav", "wavs", "flac", "mp3", "midi", "midis", "mid", "labels"}
_MANIFEST_HINT = "Files whose names differ can be paired in a manifest (docs/own-labels.md)"
_FilesByName = dict[str, pathlib.PurePath]


@dataclasses.dataclass(frozen=True)
class _TextLabels(Source):
    """A piece whose labels are known only by their name. An empty file is then no silence."""

    def read_labels(self, sustain: bool) -> Notes:
        notes = super().read_labels(sustain)
        if len(notes) == 0:
            raise InputError(f"{self.labels}: it holds no notes")
        return notes


@dataclasses.dataclass(frozen=True)
class _Unlabelled(Source):
    """A recording that has no labels."""

    @property
    def has_labels(self) -> bool:
        return False

    def read_labels(self, sustain: bool) -> Notes:
        return Notes([], [], [])


def read(listing: Listing) -> list[Source]:
    """Pairs the files. Audio with no partner is skipped, and labels with none have no audio."""
    root = listing.root
    audio = _by_name(listing, AUDIO_SUFFIXES)
    midi = _by_name(listing, MIDI_SUFFIXES)
    texts, partners = _with_text_labels(listing, audio, midi)
    labels = midi | texts
    if not partners and (audio or not labels):
        raise InputError(_no_pieces(listing, len(audio), len(midi)))

    for name in sorted(audio.keys() - partners.keys()):
        if not listing.excludes(name):
            listing.report.skip(audio[name], "no MIDI file or other labels have this name")
    if split_named(root.resolve().name) and not any(map(split_of, labels)):
        listing.report.warn(
            f"{root} is named like one split. To keep given splits, build its parent."
        )

    sources = [
        _piece(name, root / audio[name], root / labels[partner])
        for name, partner in partners.items()
    ]
    for name in labels.keys() - partners.values():
        sources.append(_piece(name, None, root / labels[name]))
    return sources


def read_by_path(listing: Listing) -> list[Source]:
    """Returns every file of labels, or of audio alone, as a piece that is named by its path."""
    audio = {_piece_name(file): file for file in _with_suffix(listing, AUDIO_SUFFIXES)}
    midi = _with_suffix(listing, MIDI_SUFFIXES)
    texts, partners = _with_text_labels(listing, audio, set(map(_piece_name, midi)))
    audio_of = {partner: listing.root / audio[name] for name, partner in partners.items()}
    sources: dict[str, Source] = {}
    for file in [*midi, *texts.values()]:
        name = file.with_suffix("").as_posix()
        if name in sources:
            name = file.as_posix()
        its_audio = audio_of.get(_piece_name(file))
        sources[name] = _piece(name, its_audio, listing.root / file)
    for piece in sorted(audio.keys() - partners.keys()):
        name = audio[piece].with_suffix("").as_posix()
        path = listing.root / audio[piece]
        sources.setdefault(name, _Unlabelled(name, path, path, split_of(name)))
    if not sources:
        raise InputError(
            f"{listing.root} holds no MIDI file, other labels or audio among its "
            f"{len(listing.files)} files"
        )
    return list(sources.values())


def _piece(name: str, audio: pathlib.Path | None, labels: pathlib.Path) -> Source:
    kind = Source if labels.suffix.lower() in MIDI_SUFFIXES else _TextLabels
    return kind(name, audio, labels, split_of(name))


def _with_text_labels(
    listing: Listing, audio: Collection[str], midi: Collection[str]
) -> tuple[_FilesByName, dict[str, str]]:
    """Pairs the audio with MIDI, and what is left of it with tables and JAMS files.

    Returns:
        The text files that are labels, and the name of the labels of each audio file that has some.
    """
    files = _with_suffix(listing, TEXT_SUFFIXES)
    files = [file for file in files if not file.name.endswith(event_tables.SUFFIX)]
    files.sort(key=lambda file: TEXT_SUFFIXES.index(file.suffix.lower()))
    candidates: dict[str, list[pathlib.PurePath]] = {}
    for file in files:
        if _piece_name(file) not in midi:
            candidates.setdefault(_piece_name(file), []).append(file)

    partners = pair_names(audio, midi)
    names = set()
    for name, partner in pair_names(audio, {*midi, *candidates}).items():
        if name not in partners and partner in candidates:
            partners[name] = partner
            names.add(partner)

    # Among MIDI labels, text files without audio are something else, such as beats.
    if names or not midi:
        taken = {_last_part(name) for name in (*partners, *midi)}
        for name, (file, *_) in candidates.items():
            is_spare = _last_part(name) not in taken
            if is_spare and (not is_table(file) or looks_like_notes(listing.root / file)):
                names.add(name)

    for name in sorted(names):
        used, *others = candidates[name]
        for other in others:
            listing.report.warn(f"{other} is not read, since {used} has the same name.")
    return {name: candidates[name][0] for name in sorted(names)}, partners


def _last_part(name: str) -> str:
    return name.rpartition("/")[2].casefold()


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
        f"({', '.join(AUDIO_SUFFIXES)}) with MIDI of the same name, such as a.wav and a.mid, "
        f"or with other labels ({', '.join(TEXT_SUFFIXES)})."
    )
    if num_audio or num_midi:
        message += " If the rest lies beside this folder, build its parent."
    if num_midi or _with_suffix(listing, TEXT_SUFFIXES):
        message += f" {_MANIFEST_HINT}."
    return message
