"""The layout `magenta`: TFRecords of `NoteSequence`, bare or in examples with their audio."""

import dataclasses
import io
import pathlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import soundfile
import tensorflow as tf
from google.protobuf import message

from mt3_events.audio.audio_files import read_audio_bytes
from mt3_events.base.errors import InputError
from mt3_events.base.splits import split_in, split_of
from mt3_events.corpora import Listing, Source
from mt3_events.datasets.shards import HEAD, TAIL
from mt3_events.notes import note_sequences
from mt3_events.notes.columns import Notes
from mt3_events.notes.overlaps import merge_doubles

FILES = r"[^/]+\.tfrecords?(?:-\d+-of-\d+)?"
MAX_RECORD = 2**31 - 1  # Protobuf's own limit.


@dataclasses.dataclass(frozen=True, kw_only=True)
class _Record(Source):
    offset: int

    def read_labels(self, sustain: bool) -> Notes:
        sequence, _ = _parse(self.labels, self.offset)
        try:
            return merge_doubles(note_sequences.from_note_sequence(sequence, sustain)).sorted()
        except ValueError as error:
            raise InputError(f"{self.labels}: {self.id}: {error}") from None

    def read_audio(self) -> np.ndarray | None:
        if not self.audio:
            return None
        _, features = _parse(self.labels, self.offset)
        if features["audio"].bytes_list.value:
            data = io.BytesIO(features["audio"].bytes_list.value[0])
        else:
            rate = features["sample_rate"]
            rates = [*rate.float_list.value, *rate.int64_list.value, 0]
            if not 1 <= rates[0] < 1e6:
                raise InputError(f"{self.labels}: {self.id}: it has samples but no sample_rate")
            samples, data = np.array(features["audio"].float_list.value, np.float32), io.BytesIO()
            soundfile.write(data, samples, int(rates[0]), "FLOAT", format="WAV")
            data.seek(0)
        return read_audio_bytes(data, f"{self.labels}: {self.id}")


def read(listing: Listing) -> Iterator[Source]:
    note_sequences.sequence_type()
    names = set()
    for path, _ in listing.matching(FILES):
        if "subset" in path.name:
            listing.report.exclude(path.name, "it repeats pieces of the whole split")
            continue
        split = split_of(path.relative_to(listing.root).as_posix()) or split_in(path.name)
        try:
            for number, offset in enumerate(_offsets(path)):
                sequence, features = _parse(path, offset)
                given = features["id"].bytes_list.value if "id" in features else []
                name = given[0].decode(errors="replace") if given else sequence.id
                if not name or name in names:
                    name = f"{path.name}/{number}"
                names.add(name)
                yield _Record(
                    name, path if "audio" in features else None, path, split, offset=offset
                )
        except InputError as error:
            listing.skip(path, f"{error}. That record and the rest of the file are left out")


def _offsets(path: pathlib.Path) -> Iterator[int]:
    offset, size = 0, path.stat().st_size
    with open(path, "rb") as file:
        while offset < size:
            file.seek(offset)
            length = int.from_bytes(file.read(8), "little")
            if length > MAX_RECORD or offset + HEAD + length + TAIL > size:
                raise InputError(f"{path}: it is cut short or compressed, at byte {offset}")
            yield offset
            offset += HEAD + length + TAIL


def _parse(path: pathlib.Path, offset: int) -> tuple[Any, Any]:
    """Returns a record's sequence, and its features if it is an example."""
    # TensorFlow's public readers cannot seek.
    from tensorflow.python.lib.io.tf_record import tf_record_random_reader

    try:
        data, _ = tf_record_random_reader(str(path)).read(offset)
        try:
            features = tf.train.Example.FromString(data).features.feature
        except message.DecodeError:
            features = {}
        if features:
            if "instrument_sequences" in features or not features["sequence"].bytes_list.value:
                raise ValueError(f"it has no single sequence, but {', '.join(sorted(features))}")
            data = features["sequence"].bytes_list.value[0]
        return note_sequences.sequence_type().FromString(data), features
    except (tf.errors.OpError, message.DecodeError, ValueError, IndexError) as error:
        cause = getattr(error, "message", error)
        raise InputError(f"{path}: the record at byte {offset} cannot be read: {cause}") from None
