"""The inputs of `dedup_text`, and how their records become TFDS examples."""

import collections
import dataclasses
import json
import os
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import tensorflow as tf
import tensorflow_datasets as tfds
from etils import epath
from tensorflow_datasets.core import file_adapters, read_only_builder

from mt3_events.base.errors import InputError
from mt3_events.texts import cleaning
from mt3_events.texts.text_parts import Part

_SCALARS = {"int": np.int64, "float": np.float64, "bool": np.bool_}
_INTERLEAVE = 16  # TFDS reads this many shards in turn, and this many records from each.


@dataclasses.dataclass(frozen=True)
class Shard:
    """A shard of a prepared dataset. Its other features keep their very bytes."""

    split: str
    name: str
    file_format: tfds.core.FileFormat
    key: str

    def documents(self) -> Iterator[tuple[bytes, tf.train.Example]]:
        try:
            for data in self._records():
                example = tf.train.Example.FromString(data)
                values = example.features.feature.get(self.key, tf.train.Feature()).bytes_list.value
                text = values[0] if values else b""
                text.decode()
                yield text, example
        except (tf.errors.OpError, RuntimeError, UnicodeError) as error:
            cause = getattr(error, "message", error)
            raise InputError(f"{self.name} cannot be read as UTF-8 examples: {cause}") from None

    def _records(self) -> Iterator[bytes]:
        if self.file_format == tfds.core.FileFormat.ARRAY_RECORD:
            from array_record.python.array_record_module import ArrayRecordReader

            reader = ArrayRecordReader(self.name)
            yield from (reader.read() for _ in range(reader.num_records()))
            reader.close()
        else:
            adapter = file_adapters.ADAPTER_FOR_FORMAT[self.file_format]
            for batch in adapter.make_tf_data(self.name).batch(64).as_numpy_iterator():
                yield from batch


def open_dataset(name: str, data_dir: epath.Path) -> tfds.core.DatasetInfo:
    """Takes a prepared dataset's folder, or its name in the data directory."""
    try:
        if "://" in name or os.path.isdir(name):
            return tfds.builder_from_directory(name).info
        return read_only_builder.builder_from_files(name, data_dir=os.fspath(data_dir)).info
    except (OSError, ValueError) as error:
        cause = str(error).strip().splitlines()[0]
        raise InputError(f"{name} is no dataset that is prepared in {data_dir}: {cause}") from None


def shards(info: tfds.core.DatasetInfo, key: str) -> list[Shard]:
    infos = tfds.core.utils.flatten_nest_dict(info.features.get_serialized_info())
    keys = [
        name for name, found in infos.items() if found.tf_dtype == tf.string and not found.shape
    ]
    if key not in keys:
        raise InputError(f"{info.full_name} has no text feature {key!r}; it has {', '.join(keys)}")
    file_format = info.file_format or tfds.core.FileFormat.TFRECORD
    return [
        Shard(name, os.fspath(path), file_format, key)
        for name, split in info.splits.items()
        for path in split.filepaths
    ]


def reading_order(sizes: list[int]) -> np.ndarray:
    """Returns the order in which `tfds.load` gives the records of shards of these sizes."""
    edges = np.cumsum([0, *sizes])
    shard_rows = tf.data.Dataset.from_tensor_slices((edges[:-1], edges[1:]))
    rows = shard_rows.interleave(tf.data.Dataset.range, _INTERLEAVE, _INTERLEAVE)
    return np.concatenate([edges[:0], *rows.batch(1 << 16).as_numpy_iterator()])


def field_types(part: Part) -> collections.Counter[tuple[str, str]]:
    """Counts the JSON type of each field."""

    def kind(value: Any) -> str:
        large = isinstance(value, int) and abs(value) >= 2**63
        return "large" if large else type(value).__name__

    fields = (field for _, record in part.documents() for field in record.items())
    return collections.Counter((key, kind(value)) for key, value in fields)


@dataclasses.dataclass(frozen=True)
class Fields:
    """The type of each JSON field. One that is nested, mixed or missing is stored as JSON text."""

    types: dict[str, str]

    @classmethod
    def of(cls, counts: Sequence[collections.Counter[tuple[str, str]]], key: str) -> "Fields":
        total = sum(counts, collections.Counter[tuple[str, str]]())
        types = {key: "str"}
        for name, kind in total:
            if total[name, kind] == total[key, "str"] and kind in ("str", *_SCALARS):
                types[name] = kind
            else:
                numbers = total[name, "int"] + total[name, "float"]
                types[name] = "float" if numbers == total[key, "str"] else "json"
        return cls(types)

    def features(self) -> tfds.features.FeaturesDict:
        def feature(kind: str) -> tfds.features.FeatureConnector:
            if kind in _SCALARS:
                # As bytes, since a list of floats holds only 32 bits.
                encoding = "bytes" if kind == "float" else "none"
                return tfds.features.Tensor(shape=(), dtype=_SCALARS[kind], encoding=encoding)
            return tfds.features.Text(doc="JSON" if kind == "json" else None)

        return tfds.features.FeaturesDict(
            {name: feature(kind) for name, kind in self.types.items()}
        )

    def encode(self, record: dict[str, Any]) -> dict[str, Any]:
        def value(name: str, kind: str) -> Any:
            if kind == "json":
                return json.dumps(record.get(name))
            if kind == "str":
                return record[name].encode(errors="backslashreplace")
            return np.array(record[name], _SCALARS[kind])

        return {name: value(name, kind) for name, kind in self.types.items()}


def write_shard(
    fields: Fields | None, placed: tuple[cleaning.Job, str]
) -> tuple[int, int, cleaning.Counts]:
    """Returns the number of examples, their bytes and the job's counts."""
    (job, path), count, size = placed, 0, 0
    features, key = fields and fields.features(), job.options.text_key
    with tf.io.TFRecordWriter(path) as writer:
        for text, record in job.documents():
            if fields and features:
                data = features.serialize_example(fields.encode(record | {key: text.decode()}))
            else:
                if key in record.features.feature and record.features.feature[key].bytes_list.value:
                    record.features.feature[key].bytes_list.value[0] = text
                data = record.SerializeToString(deterministic=True)
            writer.write(data)
            count, size = count + 1, size + len(data)
    return count, size, job.counts
