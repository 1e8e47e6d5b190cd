"""Reads any window of a stored split: only its own bytes, each of them checked."""

import functools
import itertools
import os
from collections.abc import Iterator, Sequence
from typing import IO, NamedTuple

import numpy as np

from mt3_events.base import array_runs
from mt3_events.base.errors import InputError
from mt3_events.notes.columns import COLUMNS
from mt3_events.notes.events import Events
from mt3_events.notes.instruments import read_instruments
from mt3_events.notes.timing import FRAME_SAMPLES, FRAMES_PER_SECOND
from mt3_events.stored import event_file, file_access, piece_index, record_maps
from mt3_events.stored.built import BuiltDataset
from mt3_events.stored.piece_index import Record
from mt3_events.stored.record_maps import BLOCK_BYTES, RecordMap
from mt3_events.stored.records import FRAME_BYTES

_SAMPLE = np.dtype("<i2")


class Window(NamedTuple):
    """A part of a stored piece.

    Attributes:
        audio: float32 [samples] at 16 kHz.
        note_table: [notes, 7] by onset: all that its records hold, timed from the piece's start.
        num_stems: How many stems the piece has stored.
    """

    audio: np.ndarray
    note_table: np.ndarray
    num_stems: int


class SplitReader:
    """One split of a built dataset. It holds no open file, so it can be pickled and forked.

    Attributes:
        has_audio: Whether the dataset has more than notes.
        event_types: Those of the events in any of the dataset's splits.
        piece_ids: The name of each piece.
        piece_frames: [pieces], the length of each.
        piece_instruments: Those that the labels of each cover.
        record_pieces: [records], the piece of each record. Records are by piece, then by time.
        record_firsts: [records], its first frame.
        record_stops: [records], the frame after its last.
    """

    def __init__(self, dataset: BuiltDataset, split: str, needs_audio: bool = True) -> None:
        if needs_audio:
            dataset.require_audio()
        self.dataset = dataset
        self.name = dataset.folder.parent.name
        self.split = split
        self.has_audio: bool = dataset.metadata["has_audio"]
        self.shards = dataset.shards(split)
        self.is_remote = file_access.is_remote(dataset.folder)
        self._stamps = [file_access.stamp(shard) for shard in self.shards]

        entries = piece_index.read_index(dataset)
        rows = itertools.chain.from_iterable(entry["records"] for entry in entries)
        all_records = np.array(list(rows), np.int64)
        counts = np.array([len(entry["records"]) for entry in entries])
        is_own_piece = np.array([entry["split"] == split for entry in entries])
        is_own_record = np.repeat(is_own_piece, counts)

        own_entries = list(itertools.compress(entries, is_own_piece))
        self.piece_ids: list[str] = [entry["id"] for entry in own_entries]
        self.piece_frames = np.array([entry["frames"] for entry in own_entries], np.int64)
        read = functools.cache(read_instruments)
        self.piece_instruments = [read(entry.get("labelled")) for entry in own_entries]
        self._events = [entry.get("timed") for entry in own_entries]
        timed = filter(None, (entry.get("timed") for entry in entries))
        self.event_types = {name for entry in timed for name in entry["types"]}
        self._events_file = os.fspath(dataset.folder / event_file.FILE)
        self._scales = np.array([entry["scale"] for entry in own_entries], np.float32)
        self._first_records = np.append(0, np.cumsum(counts[is_own_piece]))

        self._records = all_records[is_own_record]
        columns = Record(*self._records.T)
        self.record_pieces, _ = array_runs.ranges(self._first_records[:-1], self._first_records[1:])
        self.record_firsts = np.array(columns.first_frame)
        self.record_stops = self.record_firsts + columns.num_frames

        map_sizes = record_maps.stored_size(Record(*all_records.T).size)
        self._map_offsets = (np.cumsum(map_sizes) - map_sizes)[is_own_record]
        self._maps_file = os.fspath(dataset.folder / record_maps.FILE)
        self._has_maps = dataset.metadata["files"].get(record_maps.FILE) == map_sizes.sum()
        self._made_maps: dict[int, RecordMap] = {}

    def record(self, number: int) -> Record:
        """Returns where one of the split's records lies."""
        return Record(*self._records[number].tolist())

    def record_at(self, piece: int, frame: int) -> int:
        """Returns the number of a piece's last record that starts by this frame."""
        first, stop = self._first_records[piece : piece + 2]
        return int(first + self.record_firsts[first:stop].searchsorted(frame, "right") - 1)

    def read_record(self, number: int) -> bytes:
        """Returns a whole serialized record, having checked it."""
        record = self.record(number)
        self._check_unchanged(record.shard)
        return piece_index.read_record(self.dataset, self.shards[record.shard], record)

    def read(
        self, piece: int, first_sample: int, stop_sample: int, stems: Sequence[int] | None = None
    ) -> Window:
        """Reads samples that lie in adjacent records. With `stems`, they are the sum of those.

        Raises:
            InputError: A file is damaged, or the dataset has been built again since it was opened.
        """
        audio = np.empty(stop_sample - first_sample, np.float32)
        note_tables: list[np.ndarray] = []
        num_stems = 0
        for opened in self._records_over(piece, first_sample, stop_sample):
            record_start = opened.record.first_frame * FRAME_SAMPLES
            first = max(first_sample, record_start)
            stop = min(stop_sample, record_start + opened.record.num_frames * FRAME_SAMPLES)
            part = audio[first - first_sample : stop - first_sample]
            opened.read_audio_into(part, first - record_start, stems)
            note_tables.append(opened.read_notes(with_carried=not note_tables))
            num_stems = opened.num_stems
        audio *= self._scales[piece]
        return Window(audio, np.concatenate(note_tables), num_stems)

    def read_notes(self, piece: int, first_sample: int, stop_sample: int) -> np.ndarray:
        """Returns the `note_table` that `read` would, without any audio."""
        tables: list[np.ndarray] = []
        for opened in self._records_over(piece, first_sample, stop_sample):
            tables.append(opened.read_notes(with_carried=not tables))
        return np.concatenate(tables)

    def read_all_notes(self, piece: int) -> np.ndarray:
        """Returns the table of all the notes of a piece that has no masks."""
        records = self._open_records(*self._first_records[piece : piece + 2])
        return np.concatenate([opened.read_notes(with_carried=False) for opened in records])

    def read_all_events(self, piece: int) -> Events:
        """Returns all the events of a piece."""
        return event_file.read(self._events_file, self._events[piece])

    def read_events(self, piece: int, types: Sequence[str], start: float, stop: float) -> Events:
        """Returns a piece's events of some types between two times, after those that still hold."""
        return event_file.read_window(self._events_file, self._events[piece], types, start, stop)

    def read_signals(self, piece: int) -> np.ndarray:
        """Returns a piece's mix and stems as int16 [1 + stems, samples], silent in any masks."""
        signals = np.zeros((0, 0), _SAMPLE)
        for opened in self._open_records(*self._first_records[piece : piece + 2]):
            if not len(signals):
                shape = (1 + opened.num_stems, self.piece_frames[piece] * FRAME_SAMPLES)
                signals = np.zeros(shape, _SAMPLE)
            first = opened.record.first_frame * FRAME_SAMPLES
            mix, *stems = signals[:, first : first + opened.record.num_frames * FRAME_SAMPLES]
            opened.read_audio_into(mix, 0, None)
            for number, stem in enumerate(stems):
                opened.read_audio_into(stem, 0, [number])
        return signals

    def _records_over(
        self, piece: int, first_sample: int, stop_sample: int
    ) -> Iterator["_OpenRecord"]:
        first_record = self.record_at(piece, first_sample // FRAME_SAMPLES)
        last_record = self.record_at(piece, (stop_sample - 1) // FRAME_SAMPLES)
        return self._open_records(first_record, last_record + 1)

    def _open_records(self, first: int, stop: int) -> Iterator["_OpenRecord"]:
        """Yields the records of these numbers, each while its file is open."""
        for number in range(first, stop):
            record = self.record(number)
            self._check_unchanged(record.shard)
            record_map = self._map_of(number, record)
            path = self.shards[record.shard]
            with file_access.open_file(path) as file:
                yield _OpenRecord(self.dataset, path, file, record, record_map)

    def _map_of(self, number: int, record: Record) -> RecordMap:
        """Returns a record's map. Where none is stored, the record is read whole, once."""
        if not self._has_maps:
            if number not in self._made_maps:
                self._made_maps[number] = RecordMap.of(self.read_record(number))
            return self._made_maps[number]
        try:
            with file_access.open_file(self._maps_file) as file:
                size = record_maps.stored_size(record.size)
                data = file_access.read_part(file, int(self._map_offsets[number]), size)
                return RecordMap.from_bytes(data)
        except (ValueError, FileNotFoundError):
            raise self.dataset.damaged(self._maps_file, "is missing or damaged") from None

    def _check_unchanged(self, shard: int) -> None:
        """Raises InputError if a shard has been written again, which moves its records."""
        path = self.shards[shard]
        try:
            is_unchanged = file_access.stamp(path) == self._stamps[shard]
        except FileNotFoundError:
            is_unchanged = False
        if not is_unchanged:
            raise InputError(f"{path} has changed since it was opened")


class _OpenRecord(NamedTuple):
    """A record whose shard is open."""

    dataset: BuiltDataset
    path: str
    file: IO[bytes]
    record: Record
    map: RecordMap

    @property
    def num_stems(self) -> int:
        return self.map.stems_size // (self.record.num_frames * FRAME_BYTES)

    def read_audio_into(self, out: np.ndarray, first: int, stems: Sequence[int] | None) -> None:
        """Fills `out` with unscaled samples from the record's sample `first` on."""
        if stems is None:
            offsets = [self.record.audio_offset - self.record.offset]
        else:
            stem_bytes = self.record.num_frames * FRAME_BYTES
            offsets = [self.map.stems_offset + stem * stem_bytes for stem in stems]
        signals = (
            self._read_checked(offset + first * _SAMPLE.itemsize, len(out), _SAMPLE)
            for offset in offsets
        )
        out[:] = next(signals, 0)
        for signal in signals:
            out += signal

    def read_notes(self, with_carried: bool) -> np.ndarray:
        """Returns the record's notes, with or without those that began in earlier records."""
        dtype = np.dtype("<f8")
        values = self._read_checked(
            self.map.notes_offset, self.map.notes_size // dtype.itemsize, dtype
        )
        table = values.reshape(-1, len(COLUMNS))
        if with_carried:
            return table
        return table[table[:, 0] >= self.record.first_frame / FRAMES_PER_SECOND]

    def _read_checked(self, offset: int, count: int, dtype: np.dtype) -> np.ndarray:
        """Reads the whole blocks that hold some values, checks them, and returns the values."""
        first_block = offset // BLOCK_BYTES
        stop_block = record_maps.blocks_in(offset + count * dtype.itemsize)
        start = first_block * BLOCK_BYTES
        stop = min(stop_block * BLOCK_BYTES, self.record.size)
        position = self.record.offset + start
        try:
            data = file_access.read_part(self.file, position, stop - start)
        except ValueError:
            raise self.dataset.damaged(self.path, "is cut short") from None
        if not self.map.holds(first_block, stop_block, data):
            raise self.dataset.damaged(self.path, f"is damaged after byte {position}")
        return np.frombuffer(data, dtype, count, offset - start)
