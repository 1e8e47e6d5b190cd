"""What a build need not work out again for the pieces that have not changed."""

import contextlib
import dataclasses
import logging
import os
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from etils import epath

from mt3_events.audio.fingerprints import Fingerprint
from mt3_events.base import spans
from mt3_events.curation.adding import reuse_file
from mt3_events.curation.adding.reuse_file import LabelEntry, PieceEntry, ReuseFile
from mt3_events.curation.label_reading import LabelledPiece
from mt3_events.curation.loaded_piece import LoadedPiece
from mt3_events.stored import fingerprint_file
from mt3_events.stored.built import READ_ERRORS, BuiltDataset
from mt3_events.stored.piece_index import StoredPiece, stored_pieces
from mt3_events.stored.split_reader import SplitReader

_logger = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class StoredCopy:
    """A piece in the old dataset: what loading it gave, where it lies, and its number there."""

    loaded: LoadedPiece
    stored: StoredPiece
    reader: SplitReader
    number: int

    def restore(self, masked: np.ndarray) -> LoadedPiece | None:
        """Returns the piece, unless it is damaged or its old mask reaches outside `masked`."""
        if self.stored.masked:
            both = np.concatenate([masked, self.stored.masked])
            if not np.array_equal(spans.union(*both.T), spans.union(*masked.T)):
                return None
        try:
            audio, *stems = self._signals()
            notes = self.stored.read_labels(sustain=True)
        except (OSError, ValueError):
            return None
        return dataclasses.replace(self.loaded, notes=notes, audio=audio, stems=stems)

    def _signals(self) -> np.ndarray:
        if not self.stored.has_audio:
            return np.zeros((1, 0), np.int16)
        return self.reader.read_signals(self.number)[:, : self.loaded.num_samples]


@dataclasses.dataclass(frozen=True)
class Reuse:
    """What is known of pieces, by their ids. By default it is nothing.

    A build starts with what the last one knew of the unchanged pieces. It adds to `loaded` and to
    `fingerprints`, which it then leaves for the next.

    Attributes:
        labels: What reading their labels gave.
        loaded: The pieces that have been loaded, dropped ones too, without their notes and sound.
        fingerprints: Those of their recordings.
        copies: Those that the old dataset stores.
    """

    labels: dict[str, LabelEntry] = dataclasses.field(default_factory=dict)
    loaded: dict[str, LoadedPiece] = dataclasses.field(default_factory=dict)
    fingerprints: dict[str, Fingerprint] = dataclasses.field(default_factory=dict)
    copies: dict[str, StoredCopy] = dataclasses.field(default_factory=dict)

    @classmethod
    def read(cls, folder: epath.Path, keys: Mapping[str, str]) -> "Reuse":
        """Returns what a dataset knows of the pieces with these keys; nothing if it is damaged."""
        reuse = cls()
        try:
            dataset = BuiltDataset.at(folder)
            dataset.check_file(reuse_file.FILE)
            reuse._add_unchanged(ReuseFile.read(folder), keys)
            dataset.check_file(fingerprint_file.FILE)
            prints = fingerprint_file.read(folder / fingerprint_file.FILE)
            reuse.fingerprints.update({name: prints[name] for name in prints.keys() & reuse.labels})
            reuse.copies.update(_stored_copies(dataset, reuse.loaded))
        except READ_ERRORS:
            _logger.info("No piece of %s can be reused.", folder)
            return cls()
        return reuse

    def write(
        self, folder: epath.Path, pieces: Sequence[LabelledPiece], keys: Mapping[str, str]
    ) -> None:
        """Leaves what is known of these pieces in a dataset's folder, for the next build."""
        entries = {piece.id: self._entry(piece, keys[piece.id]) for piece in pieces}
        ReuseFile(entries).write(folder)
        fingerprint_file.write(folder / fingerprint_file.FILE, self.fingerprints)

    def recall(self, labelled: LabelledPiece) -> LoadedPiece | None:
        """Returns what loading a piece gave, without its notes and sound, if that is known."""
        piece = self.loaded.get(labelled.id)
        # Loading depends on the split: only training pieces get stems.
        return piece if piece and piece.split == labelled.split else None

    def restore(self, piece_id: str, masked: np.ndarray) -> LoadedPiece | None:
        """Returns a recalled piece whole, or None if the old dataset lacks a part that it needs."""
        copy = self.copies.get(piece_id)
        return copy.restore(masked) if copy else None

    def _add_unchanged(self, file: ReuseFile, keys: Mapping[str, str]) -> None:
        for piece_id, entry in file.pieces.items():
            if piece_id not in keys or entry.key != keys[piece_id]:
                continue
            self.labels[piece_id] = entry.labels
            if entry.loaded is not None:
                self.loaded[piece_id] = entry.loaded

    def _entry(self, piece: LabelledPiece, key: str) -> PieceEntry:
        remarks = dataclasses.replace(piece.remarks, warnings=_absolute(piece.remarks.warnings))
        loaded = self.loaded.get(piece.id)
        if loaded:
            loaded = dataclasses.replace(loaded, warnings=_absolute(loaded.warnings))
        return PieceEntry(
            key=key,
            split=piece.split,
            music=piece.chord_tokens.digest,
            labels=LabelEntry(piece.chord_tokens, piece.run_sample, remarks),
            loaded=loaded,
        )


def _stored_copies(
    dataset: BuiltDataset, loaded: Mapping[str, LoadedPiece]
) -> Iterator[tuple[str, StoredCopy]]:
    stored = {piece.id: piece for piece in stored_pieces(dataset)}
    for split in dataset.splits:
        with contextlib.suppress(*READ_ERRORS):  # A split that has lost a shard is read again.
            reader = SplitReader(dataset, split, needs_audio=False)
            for number, piece_id in enumerate(reader.piece_ids):
                if piece_id in loaded:
                    yield piece_id, StoredCopy(loaded[piece_id], stored[piece_id], reader, number)


def _absolute(warnings: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Gives warnings their files' whole paths, as the next build may run in another directory."""
    return [(os.path.abspath(file), text) for file, text in warnings]
