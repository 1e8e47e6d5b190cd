"""Reads unchanged pieces back from the dataset that a build replaces, checking every byte."""

import dataclasses
import logging
import os
from collections.abc import Iterator, Mapping

import numpy as np
from etils import epath

from mt3_events.base import spans
from mt3_events.curation.pieces import Piece
from mt3_events.curation.reuse import Reuse
from mt3_events.notes.timing import FRAME_SAMPLES
from mt3_events.stored import record_maps, reuse_file
from mt3_events.stored.built import READ_ERRORS, BuiltDataset
from mt3_events.stored.piece_index import StoredPiece, read_bytes, stored_pieces
from mt3_events.stored.record_maps import RecordMap

_logger = logging.getLogger(__name__)
_SAMPLE = np.dtype("<i2")


def reuse_of(folder: epath.Path, keys: Mapping[str, str]) -> Reuse:
    """Returns what a dataset offers the build that replaces it. A damaged one may offer nothing.

    Args:
        folder: The dataset's, which need not exist.
        keys: By id, a digest of all that loading a piece now depends on.
    """
    if not (folder / reuse_file.FILE).exists():
        return Reuse()
    try:
        dataset = BuiltDataset.at(folder)
        dataset.check_file(reuse_file.FILE)
        reuse = reuse_file.of_unchanged(reuse_file.read(folder), keys)
        copies = list(_copies(dataset, reuse.loaded))
    except READ_ERRORS:
        _logger.info("No piece of %s can be reused.", folder)
        return Reuse()

    # A piece that was dropped as a duplicate has the sound of one that is stored.
    whole_by_digest = {copy.loaded.digest: copy for copy in copies if not copy.stored.masked}
    sounds = {
        piece.id: whole_by_digest[piece.digest].samples
        for piece in reuse.loaded.values()
        if piece.digest in whole_by_digest
    }
    restorers = {copy.loaded.id: copy.restore for copy in copies}
    return dataclasses.replace(reuse, restorers=restorers, sounds=sounds)


@dataclasses.dataclass(frozen=True)
class _Copy:
    """A piece in the old dataset.

    Attributes:
        loaded: What loading it gave, without its notes and sound.
        stored: Where those lie.
        maps_file: The file of record maps.
        maps_offset: The byte of that file at which the piece's maps start.
    """

    loaded: Piece
    stored: StoredPiece
    maps_file: str
    maps_offset: int

    def restore(self, masked: np.ndarray) -> Piece | None:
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

    def samples(self) -> np.ndarray | None:
        """Returns the float32 samples of the mix, unless it is damaged."""
        try:
            audio, *_ = self._signals()
        except (OSError, ValueError):
            return None
        return audio * np.float32(self.loaded.audio_scale)

    def _signals(self) -> list[np.ndarray]:
        """Returns the int16 samples of the mix and of each stem, with silence in the masks."""
        if not self.stored.has_samples:
            return [np.zeros(0, np.int16)]
        signals: list[np.ndarray] = []
        for record, record_map in zip(self.stored.records, self._maps(), strict=True):
            data = read_bytes(self.stored.shards[record.shard], record.offset, record.size)
            if not record_map.holds(0, record_maps.blocks_in(record.size), data):
                raise ValueError("its checksum is wrong")

            count = record.num_frames * FRAME_SAMPLES
            stems_stop = record_map.stems_offset + record_map.stems_size
            stem_offsets = range(record_map.stems_offset, stems_stop, count * _SAMPLE.itemsize)
            offsets = [record.audio_offset - record.offset, *stem_offsets]
            if not signals:
                signals = [np.zeros(self.stored.frames * FRAME_SAMPLES, np.int16) for _ in offsets]
            first = record.first_frame * FRAME_SAMPLES
            for signal, offset in zip(signals, offsets, strict=True):
                signal[first : first + count] = np.frombuffer(data, _SAMPLE, count, offset)
        return [signal[: self.loaded.num_samples] for signal in signals]

    def _maps(self) -> Iterator[RecordMap]:
        sizes = _map_sizes(self.stored)
        data = read_bytes(self.maps_file, self.maps_offset, sum(sizes))
        first = 0
        for size in sizes:
            yield RecordMap.from_bytes(data[first : first + size])
            first += size


def _copies(dataset: BuiltDataset, loaded: Mapping[str, Piece]) -> Iterator[_Copy]:
    """Yields those of the loaded pieces that the dataset stores."""
    maps_file = os.fspath(dataset.folder / record_maps.FILE)
    maps_offset = 0
    for stored in stored_pieces(dataset):
        if stored.id in loaded:
            yield _Copy(loaded[stored.id], stored, maps_file, maps_offset)
        maps_offset += sum(_map_sizes(stored))


def _map_sizes(piece: StoredPiece) -> list[int]:
    return [record_maps.stored_size(record.size) for record in piece.records]
