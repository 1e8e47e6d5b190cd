"""The layout `magenta`: TFRecords of `NoteSequence`, bare or in examples with their audio."""

import dataclasses
import io
import pathlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import soundfile

from mt3_events.audio.audio_files import read_audio_bytes
from mt3_events.base.errors import InputError
from mt3_events.base.splits import split_in, split_of
from mt3_events.corpora.listing import Listing
from mt3_events.corpora.sources import Source
from mt3_events.files import tfrecords
from mt3_events.notes import note_sequences
from mt3_events.notes.columns import Notes
from mt3_events.notes.overlaps import merge_doubles

# This package's own shards may lie in a corpus's folder, and are not Magenta's.
FILES = r"(?!mt3_corpus-|dedup_text-)[^/]+\.tfrecords?(?:-\d+-of-\d+)?"
_MAX_RECORD_BYTES = 2**31 - 1  # Protobuf's own limit.
_MAX_SAMPLE_RATE = 1e6


@dataclasses.dataclass(frozen=True, kw_only=True)
class _Record(Source):
    """The record that starts at byte `offset` of `labels`."""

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
        name = f"{self.labels}: {self.id}"
        if features["audio"].bytes_list.value:
            return read_audio_bytes(io.BytesIO(features["audio"].bytes_list.value[0]), name)
        return read_audio_bytes(_as_wav(features, name), name)


def read(listing: Listing) -> Iterator[Source]:
    """Yields a piece for each record."""
    note_sequences.sequence_type()  # Says at once if note-seq is missing.
    names: set[str] = set()
    for path, _ in listing.matching(FILES):
        if "subset" in path.name:
            listing.report.exclude(path.name, "it repeats pieces of the whole split")
            continue
        split = split_of(path.relative_to(listing.root).as_posix()) or split_in(path.name)
        try:
            for number, offset in enumerate(_offsets(path)):
                sequence, features = _parse(path, offset)
                name = _stated_id(sequence, features)
                if not name or name in names:
                    name = f"{path.name}/{number}"
                names.add(name)
                audio = path if "audio" in features else None
                yield _Record(name, audio, path, split, offset=offset)
        except InputError as error:
            listing.skip(path, f"{error}. That record and the rest of the file are left out")


def _stated_id(sequence: Any, features: Any) -> str:
    if "id" in features and features["id"].bytes_list.value:
        return features["id"].bytes_list.value[0].decode(errors="replace")
    return sequence.id


def _offsets(path: pathlib.Path) -> Iterator[int]:
    """Yields the byte at which each record starts."""
    file_size = path.stat().st_size
    offset = 0
    with open(path, "rb") as file:
        while offset < file_size:
            try:
                length = tfrecords.read_length(file, offset)
            except ValueError as error:
                raise InputError(f"{path}: {error}, at byte {offset}") from None
            end = offset + tfrecords.HEADER_BYTES + length + tfrecords.FOOTER_BYTES
            if length > _MAX_RECORD_BYTES or end > file_size:
                raise InputError(f"{path}: it is cut short or compressed, at byte {offset}")
            yield offset
            offset = end


def _parse(path: pathlib.Path, offset: int) -> tuple[Any, Any]:
    """Returns a record's sequence, and its features, of which a bare sequence has none."""
    # Only this layout needs them, and TensorFlow alone defines the message `Example`.
    import tensorflow as tf
    from google.protobuf.message import DecodeError

    try:
        with open(path, "rb") as file:
            data = tfrecords.read_record(file, offset)
        try:
            features = tf.train.Example.FromString(data).features.feature
        except DecodeError:
            features = {}
        if features:
            if "instrument_sequences" in features or not features["sequence"].bytes_list.value:
                raise ValueError(f"it has no single sequence, but {', '.join(sorted(features))}")
            data = features["sequence"].bytes_list.value[0]
        return note_sequences.sequence_type().FromString(data), features
    except (OSError, DecodeError, ValueError) as error:
        raise InputError(f"{path}: the record at byte {offset} cannot be read: {error}") from None


def _as_wav(features: Any, name: str) -> io.BytesIO:
    """Returns an example's samples as a file, so that they are checked and resampled as one."""
    rates = [*features["sample_rate"].float_list.value, *features["sample_rate"].int64_list.value]
    if not rates or not 1 <= rates[0] < _MAX_SAMPLE_RATE:
        raise InputError(f"{name}: it has samples but no sample_rate")
    samples = np.array(features["audio"].float_list.value, np.float32)
    wav = io.BytesIO()
    soundfile.write(wav, samples, int(rates[0]), "FLOAT", format="WAV")
    wav.seek(0)
    return wav
