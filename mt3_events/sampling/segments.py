"""A built dataset as sequences that can be indexed at random."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from mt3_events.audio import log_mel
from mt3_events.base.errors import InputError
from mt3_events.notes import groupings
from mt3_events.notes.timing import FRAME_SAMPLES
from mt3_events.sampling.views import position
from mt3_events.stored import piece_index
from mt3_events.stored.built import BuiltDataset
from mt3_events.tokens import note_codec
from mt3_events.tokens.encoder import encode
from mt3_events.tokens.encodings import get_encoding
from mt3_events.tokens.merges import EventMerges, MergesLike
from mt3_events.tokens.note_codec import ONE_BIN, VocabularyConfig

_Folder = str | os.PathLike[str] | None


class _Split(Sequence[Any]):
    def __init__(self, name: str, data_dir: _Folder, split: str) -> None:
        self.name, self.data_dir, self.split = name, data_dir, split
        self.description = f"{type(self).__name__} of {name}, {split}"
        self._dataset = dataset = BuiltDataset.find(name, data_dir)
        if split not in dataset.splits:
            raise InputError(f"{name} has no split {split!r}; it has {', '.join(dataset.splits)}")
        dataset.require_audio()
        self._shards = dataset.shards(split)
        self._pieces = [
            piece for piece in piece_index.stored_pieces(dataset) if piece.split == split
        ]
        self._stamps = list(map(piece_index.stamp, self._shards))

    def _read(self, shard: int, offset: int, size: int) -> bytes:
        if piece_index.stamp(self._shards[shard]) != self._stamps[shard]:
            raise InputError(f"{self._shards[shard]} has changed since it was opened")
        return piece_index.read_bytes(self._shards[shard], offset, size)


class Records(_Split):
    """The stored records of a dataset's train, of up to 16 s each, for a `recipe` of tasks.

    An item has the `dataset`'s name and the serialized `record`.
    """

    def __init__(self, name: str, data_dir: _Folder = None) -> None:
        super().__init__(name, data_dir, "train")
        self._records = [record for piece in self._pieces for record in piece.records]

    def __len__(self) -> int:
        return len(self._records)

    def places(self) -> list[tuple[str, str, int, int, int]]:
        """Returns each record's dataset and file, and the bytes before, in and after it."""
        sizes = list(self._dataset.splits[self.split]["shards"].values())
        return [
            (self.name, self._shards[r.shard], r.offset, r.size, sizes[r.shard] - r.offset - r.size)
            for r in self._records
        ]

    def __getitem__(self, index: Any) -> Any:
        record = self._records[position(index, len(self))]
        return {
            "dataset": self.name,
            "record": self._read(record.shard, record.offset, record.size),
        }


class Segments(_Split):
    """The consecutive segments of a split's pieces, except those that touch a masked span.

    An item has `inputs`, `targets`, `piece_id` and `first_frame`, as a task's example does. The
    arguments are those of `mt3_events.tasks.register` and `task_name`.

    Attributes:
        lengths: The tokens of each segment's targets, with EOS.
    """

    def __init__(
        self,
        name: str,
        data_dir: _Folder = None,
        split: str = "train",
        *,
        segment_frames: int = 256,
        encoding: str = "notes_ties",
        vocab_config: VocabularyConfig = ONE_BIN,
        grouping: groupings.GroupingLike = "full",
        raw_frames: bool = False,
        merges: MergesLike | None = None,
    ) -> None:
        super().__init__(name, data_dir, split)
        self._frames, self._raw_frames = segment_frames, raw_frames
        codec, kind = note_codec.build_codec(vocab_config), get_encoding(encoding)
        options: dict[str, Any] = {
            "onsets_only": not kind.offsets,
            "grouping": groupings.frozen(grouping),
        }
        if learnt := merges and EventMerges.load(merges):
            learnt.check(vocab_config, segment_frames)
        places, lengths, tokens = [], list[int](), []
        for number, piece in enumerate(self._pieces):
            notes = piece.read_notes(sustain=True)
            segments = encode(
                notes, codec, segment_frames, kind.ties, num_frames=piece.frames, **options
            )
            whole = piece.unmasked(len(segments), segment_frames).tolist()
            kept = [learnt.encode(segments[at]) if learnt else segments[at] for at in whole]
            places += [(number, at * segment_frames) for at in whole]
            lengths += map(len, kept)
            tokens.append(np.concatenate([np.zeros(0, np.int32), *kept]))
        self._places, self._tokens = np.reshape(places, (-1, 2)), np.concatenate(tokens)
        self._edges = np.cumsum([0, *lengths])
        self.lengths = np.diff(self._edges) + 1

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, index: Any) -> Any:
        index = position(index, len(self))
        number, first = self._places[index].tolist()
        piece, parts = self._pieces[number], []
        for record in piece.records:
            start = max(first - record.first_frame, 0)
            stop = min(first + self._frames - record.first_frame, record.num_frames)
            if start < stop:
                offset, size = (n * FRAME_SAMPLES * 2 for n in (start, stop - start))
                parts.append(self._read(record.shard, record.audio_offset + offset, size))
        samples = np.frombuffer(b"".join(parts), "<i2") * np.float32(piece.scale)
        frames = log_mel.mark_frames(samples, len(samples) // FRAME_SAMPLES)
        events = self._tokens[self._edges[index] : self._edges[index + 1]]
        return {
            "inputs": frames if self._raw_frames else log_mel.log_mel(frames),
            "targets": np.append(events + note_codec.FIRST_EVENT, np.int32(note_codec.EOS)),
            "piece_id": piece.id,
            "first_frame": first,
        }
