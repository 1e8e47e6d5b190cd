"""Stores de-duplicated documents as TFDS examples.

A document from a prepared dataset keeps its example, with the text replaced. One from a file gets a
feature for each field of its JSON object.
"""

import collections
import dataclasses
import json
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import tensorflow as tf
import tensorflow_datasets as tfds

from mt3_events.texts.cut_jobs import CutJob
from mt3_events.texts.text_counts import Counts
from mt3_events.texts.text_parts import Part

# How many records have each pair of a field's name and the name of a type.
TypeCounts = collections.Counter[tuple[str, str]]

_SCALAR_DTYPES = {"int": np.int64, "float": np.float64, "bool": np.bool_}
_INT64_LIMIT = 2**63


def field_types(part: Part) -> TypeCounts:
    """Counts how often each JSON field of a part holds each type."""
    return collections.Counter(
        (name, _type_name(value))
        for _, record in part.documents()
        for name, value in record.items()
    )


def _type_name(value: Any) -> str:
    if isinstance(value, int) and abs(value) >= _INT64_LIMIT:
        return "large"
    return type(value).__name__


@dataclasses.dataclass(frozen=True)
class Fields:
    """How each JSON field is stored.

    Attributes:
        types: `str`, `int`, `float`, `bool` or `json`, by the field's name. A field that is nested,
            of mixed types or sometimes missing is stored as JSON text.
    """

    types: dict[str, str]

    @classmethod
    def of(cls, counts: Sequence[TypeCounts], key: str) -> "Fields":
        """Chooses the types, from each part's `field_types` and the name of the text's field."""
        total = sum(counts, TypeCounts())
        num_records = total[key, "str"]  # Every record has a text.
        types = {key: "str"}
        for (name, type_name), count in total.items():
            if count == num_records and type_name in ("str", *_SCALAR_DTYPES):
                types[name] = type_name
            elif total[name, "int"] + total[name, "float"] == num_records:
                types[name] = "float"
            else:
                types[name] = "json"
        return cls(types)

    def features(self) -> tfds.features.FeaturesDict:
        """Returns the dataset's features."""
        return tfds.features.FeaturesDict(
            {name: _feature(type_name) for name, type_name in self.types.items()}
        )

    def encode(self, record: dict[str, Any]) -> dict[str, Any]:
        """Returns a JSON object as the values that the features take."""
        values: dict[str, Any] = {}
        for name, type_name in self.types.items():
            if type_name == "json":
                values[name] = json.dumps(record.get(name))
            elif type_name == "str":
                values[name] = record[name].encode(errors="backslashreplace")
            else:
                values[name] = np.array(record[name], _SCALAR_DTYPES[type_name])
        return values


def _feature(type_name: str) -> tfds.features.FeatureConnector:
    if type_name in _SCALAR_DTYPES:
        # Floats are stored as bytes, since an example's list of floats holds only 32 bits.
        encoding = "bytes" if type_name == "float" else "none"
        return tfds.features.Tensor(shape=(), dtype=_SCALAR_DTYPES[type_name], encoding=encoding)
    return tfds.features.Text(doc="JSON" if type_name == "json" else None)


def write_shard(fields: Fields | None, placed: tuple[CutJob, str]) -> tuple[int, int, Counts]:
    """Runs a job, and writes its documents as one TFRecord file.

    Args:
        fields: How to store JSON records, or None if the records are examples already.
        placed: The job, and the path of its shard.

    Returns:
        The number of examples, their size in bytes, and the job's counts.
    """
    job, path = placed
    examples = _updated_examples(job) if fields is None else _new_examples(job, fields)
    num_examples = 0
    num_bytes = 0
    with tf.io.TFRecordWriter(path) as writer:
        for serialized in examples:
            writer.write(serialized)
            num_examples += 1
            num_bytes += len(serialized)
    return num_examples, num_bytes, job.counts


def _new_examples(job: CutJob, fields: Fields) -> Iterator[bytes]:
    """Yields a serialized example for each JSON record, with its new text."""
    features = fields.features()
    for text, record in job.documents():
        values = fields.encode(record | {job.options.text_key: text.decode()})
        yield features.serialize_example(values)


def _updated_examples(job: CutJob) -> Iterator[bytes]:
    """Yields each example of a prepared dataset, serialized with its new text."""
    key = job.options.text_key
    for text, example in job.documents():
        features = example.features.feature
        if key in features and features[key].bytes_list.value:
            features[key].bytes_list.value[0] = text
        yield example.SerializeToString(deterministic=True)
