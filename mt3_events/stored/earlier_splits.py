"""Reads the splits of the dataset that a build replaces, as far as its files can still be read."""

import contextlib
import json
from collections.abc import Callable

from etils import epath

from mt3_events.base.splits import SPLITS
from mt3_events.corpora.build_options import BuildOptions
from mt3_events.curation import identity
from mt3_events.curation.kept_splits import EarlierPiece, EarlierSplits
from mt3_events.stored import piece_index, reuse_file
from mt3_events.stored.built import READ_ERRORS, REPORT_FILE, BuiltDataset

_ById = dict[str, str]


def read_splits(folder: epath.Path, options: BuildOptions) -> EarlierSplits:
    """Returns the splits that a build with these options keeps. The folder need not exist."""
    if not folder.exists():
        return EarlierSplits()
    with contextlib.suppress(*READ_ERRORS):  # Without metadata, the shares count as the same.
        stored = BuiltDataset.at(folder).metadata["options"]
        shares = (stored["validation_share"], stored["test_share"])
        if shares != (options.validation_share, options.test_share):
            reason = f"the validation and test shares were {shares[0]} and {shares[1]}"
            return EarlierSplits(why_drawn_anew=reason)

    readers = {
        REPORT_FILE: _splits_in_report,
        piece_index.INDEX_FILE: _splits_in_index,
        reuse_file.FILE: _splits_in_reuse_file,
    }
    splits: _ById = {}
    # A damaged file may still parse, so one that is whole goes first.
    for name in sorted(readers, key=lambda name: not _is_whole(folder, name)):
        splits = _attempt(readers[name], folder) | splits
        if name == REPORT_FILE and _is_whole(folder, name):
            break
    if not splits:
        return EarlierSplits(why_drawn_anew="those of the old dataset cannot be read")

    music = _attempt(_music_in_reuse_file, folder) or _attempt(_music_in_notes, folder)
    return EarlierSplits(
        [
            EarlierPiece(piece_id, split, music.get(piece_id, ""))
            for piece_id, split in splits.items()
            if split in SPLITS
        ]
    )


def _is_whole(folder: epath.Path, name: str) -> bool:
    try:
        BuiltDataset.at(folder).check_file(name)
    except READ_ERRORS:
        return False
    return True


def _attempt(read: Callable[[epath.Path], _ById], folder: epath.Path) -> _ById:
    """Returns the texts by id that a file gives, or none if it is missing or damaged."""
    try:
        found = read(folder)
    except READ_ERRORS:
        return {}
    return {key: text for key, text in found.items() if type(key) is type(text) is str}


def _splits_in_report(folder: epath.Path) -> _ById:
    report = json.loads((folder / REPORT_FILE).read_text())
    dropped = {entry["piece"]: entry.get("split", "train") for entry in report["dropped"]}
    return dropped | {entry["piece"]: entry["split"] for entry in report["kept"]}


def _splits_in_index(folder: epath.Path) -> _ById:
    entries = json.loads((folder / piece_index.INDEX_FILE).read_text())
    return {entry["id"]: entry["split"] for entry in entries}


def _splits_in_reuse_file(folder: epath.Path) -> _ById:
    entries = reuse_file.read(folder)["pieces"]
    return {piece_id: entry["split"] for piece_id, entry in entries.items()}


def _music_in_reuse_file(folder: epath.Path) -> _ById:
    entries = reuse_file.read(folder)["pieces"]
    return {piece_id: entry["music"] for piece_id, entry in entries.items()}


def _music_in_notes(folder: epath.Path) -> _ById:
    """Returns digests of the stored notes, which lack any that start after the audio's end."""
    music = {}
    for piece in piece_index.stored_pieces(BuiltDataset.at(folder)):
        notes = piece.read_labels(sustain=True)
        if len(notes):
            music[piece.id] = identity.music_digest(notes)
    return music
