"""The plain layout: audio files with MIDI files of the same name."""

import collections
import pathlib
import re
import unicodedata
from collections.abc import Callable, Collection, Hashable

from mt3_events.corpora.listing import Listing, list_files
from mt3_events.corpora.pieces import Source
from mt3_events.corpora.report import Report
from mt3_events.errors import InputError, printable
from mt3_events.notes.audio import AUDIO_SUFFIXES
from mt3_events.notes.midi_reader import MIDI_SUFFIXES
from mt3_events.notes.note_tables import TABLE_SUFFIXES

SPLIT_NAMES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val", "dev"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}
SPLIT_WORDS = SPLIT_NAMES | {"eval": "validation", "evaluation": "validation"}
# Folders that sort files by kind are no part of a piece's name.
_KIND_FOLDERS = {"audio", "audios", "wav", "wavs", "flac", "mp3", "midi", "midis", "mid", "labels"}
_UNREAD_AUDIO = (".m4a", ".aac", ".wma", ".mp4", ".webm")
_MANIFEST_HINT = "For labels in tables, list the files in a manifest.csv (docs/corpora.md)"
_Path = pathlib.PurePath


def read(listing: Listing) -> list[Source]:
    """Pairs the files, and reports audio that has no partner."""
    root, files, report = listing.root, listing.files, listing.report
    audio = _by_name(files, AUDIO_SUFFIXES, report)
    labels = _by_name(files, MIDI_SUFFIXES, report)
    unread = [file for file in files if file.suffix.lower() in _UNREAD_AUDIO]
    partner = pair_names(audio, labels)
    if not partner and (audio or unread or not labels):
        raise InputError(_nothing_found(root, files, len(audio), len(labels)))

    tables = {file.stem for file in files if file.suffix.lower() in TABLE_SUFFIXES}
    for name in sorted(audio.keys() - partner.keys()):
        if not listing.excludes(name):
            hint = f". {_MANIFEST_HINT}" if audio[name].stem in tables else ""
            report.skip(audio[name], f"no MIDI file has this name{hint}")
    for file in unread:
        report.skip(file, "this format is not read; convert it to WAV or FLAC")
    if root.resolve().name.casefold() in SPLIT_NAMES and not any(map(split_of, labels)):
        report.warn(f"{root} is named like one split. To keep given splits, build its parent.")
    paired = [Source(n, root / audio[n], root / labels[partner[n]], split_of(n)) for n in partner]
    alone = labels.keys() - set(partner.values())
    return paired + [Source(name, None, root / labels[name], split_of(name)) for name in alone]


def pair_names(
    names: Collection[str], others: Collection[str], by_split: bool = True
) -> dict[str, str]:
    """Returns the partner among `others` of each name that has one."""
    partner = {name: name for name in names if name in others}
    # Files in other folders, or in another letter case, pair up if no third file could be meant.
    for key in (
        str.casefold,
        lambda name: (split_of(name) if by_split else 0, name.rpartition("/")[2].casefold()),
    ):
        mine, theirs = _unique_by(key, names), _unique_by(key, others)
        for shared in mine.keys() & theirs.keys():
            partner.setdefault(mine[shared], theirs[shared])
    return partner


def find_labels(root: pathlib.Path, report: Report) -> list[Source]:
    """Returns every MIDI file below `root`, named by its path without the extension."""
    files = list_files(root, report)
    found: dict[str, Source] = {}
    for file in (file for file in files if file.suffix.lower() in MIDI_SUFFIXES):
        name = file.with_suffix("").as_posix()
        name = file.as_posix() if name in found else name
        found[name] = Source(printable(name), None, root / file, split_of(name))
    if not found:
        raise InputError(f"{root} holds no MIDI file among its {len(files)} files")
    return list(found.values())


def _by_name(files: list[_Path], suffixes: tuple[str, ...], report: Report) -> dict[str, _Path]:
    """Returns one file for each name, preferring earlier suffixes."""
    found: dict[str, _Path] = {}
    wanted = [file for file in files if file.suffix.lower() in suffixes]
    for file in sorted(wanted, key=lambda file: suffixes.index(file.suffix.lower())):
        folders = [part for part in file.parent.parts if part.casefold() not in _KIND_FOLDERS]
        folders = [SPLIT_NAMES.get(part.casefold(), part) for part in folders]
        name = unicodedata.normalize("NFC", "/".join([*folders, file.stem]))
        if found.setdefault(name, file) != file:
            report.skip(file, f"{found[name]} has the same name and is used instead")
    return found


def split_of(name: str) -> str | None:
    """Returns the split that the first split folder in a relative path stands for."""
    return next(filter(None, (SPLIT_NAMES.get(p.casefold()) for p in name.split("/")[:-1])), None)


def split_in(name: str) -> str | None:
    """Returns the split that a word in a name stands for, as in `c4-validation.00000`."""
    return next(filter(None, map(SPLIT_WORDS.get, re.findall("[a-z]+", name.casefold()))), None)


def _unique_by(key: Callable[[str], Hashable], names: Collection[str]) -> dict[Hashable, str]:
    counts = collections.Counter(map(key, names))
    return {key(name): name for name in names if counts[key(name)] == 1}


def _nothing_found(root: pathlib.Path, files: list[_Path], audio: int, labels: int) -> str:
    seen = f"{audio} audio, {labels} MIDI and {len(files) - audio - labels} other files"
    example = f", such as {files[0]}" if files else ""
    hint = " If the rest lies beside this folder, build its parent." if audio or labels else ""
    if not labels and any(file.suffix.lower() in TABLE_SUFFIXES for file in files):
        hint += f" {_MANIFEST_HINT}."
    return (
        f"{root} holds no piece: found {seen}{example}. Expected audio "
        f"({', '.join(AUDIO_SUFFIXES)}) with MIDI of the same name, such as a.wav and a.mid.{hint}"
    )
