"""The plain layout: audio files with MIDI files of the same name."""

import pathlib
import unicodedata

from mt3_events.audio.audio_files import AUDIO_SUFFIXES
from mt3_events.base.errors import InputError, printable
from mt3_events.base.folders import list_files
from mt3_events.base.name_pairs import pair_names
from mt3_events.base.splits import SPLIT_NAMES, split_of
from mt3_events.corpora.listing import Listing
from mt3_events.corpora.sources import Source
from mt3_events.curation.report import Report
from mt3_events.notes.midi.reader import MIDI_SUFFIXES
from mt3_events.notes.note_tables import TABLE_SUFFIXES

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


def find_labels(root: pathlib.Path, report: Report) -> list[Source]:
    """Returns every MIDI file below `root`, named by its path without the extension."""
    files = list_files(root, report.skipped)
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
