"""Reads a prepared TFDS dataset as the input of `dedup_text`.

This is the one place that uses two modules that TFDS does not export, because nothing that it
exports does their work:

- `read_only_builder` finds a dataset by its name on disk alone. `tfds.builder` can turn to a
  bucket, and `tfds.builder_from_directory` needs the folder of one config and version.
- `file_adapters` reads one shard as serialized examples. `as_dataset` parses them, so the other
  features could not keep their bytes.
"""

import dataclasses
import os
from collections.abc import Iterator

import numpy as np
import tensorflow as tf
import tensorflow_datasets as tfds
from etils import epath
from tensorflow_datasets.core import file_adapters, read_only_builder

from mt3_events.base.errors import InputError
from mt3_events.files import paths

# By default, TFDS takes turns among this many shards, and reads this many records in each turn.
_SHARDS_AT_ONCE = 16
_RECORDS_PER_TURN = 16
# Values leave TensorFlow in batches, which is much faster than one by one.
_RECORDS_PER_BATCH = 64
_NUMBERS_PER_BATCH = 2**16


@dataclasses.dataclass(frozen=True)
class Shard:
    """One file of a prepared dataset, as a part of the input.

    Attributes:
        split: The name of its split.
        name: Its path.
        file_format: How it stores its examples.
        key: The feature that holds the text.
    """

    split: str
    name: str
    file_format: tfds.core.FileFormat
    key: str

    def documents(self) -> Iterator[tuple[bytes, tf.train.Example]]:
        """Yields each example's text, and the example, whose other features stay undecoded.

        Raises:
            InputError: The file is damaged, or a text is not UTF-8.
        """
        try:
            for serialized in self._serialized_examples():
                example = tf.train.Example.FromString(serialized)
                feature = example.features.feature.get(self.key, tf.train.Feature())
                values = feature.bytes_list.value
                text = values[0] if values else b""
                text.decode()  # Only to check that it is UTF-8.
                yield text, example
        except (tf.errors.OpError, RuntimeError, UnicodeError) as error:
            cause = getattr(error, "message", error)
            raise InputError(f"{self.name} cannot be read as UTF-8 examples: {cause}") from None

    def _serialized_examples(self) -> Iterator[bytes]:
        if self.file_format == tfds.core.FileFormat.ARRAY_RECORD:
            # TFDS's adapter cannot read this format.
            from array_record.python.array_record_module import ArrayRecordReader

            reader = ArrayRecordReader(self.name)
            for _ in range(reader.num_records()):
                yield reader.read()
            reader.close()
        else:
            records = file_adapters.ADAPTER_FOR_FORMAT[self.file_format].make_tf_data(self.name)
            for batch in records.batch(_RECORDS_PER_BATCH).as_numpy_iterator():
                yield from batch


def open_dataset(name: str, data_dir: epath.Path) -> tfds.core.DatasetInfo:
    """Returns the description of a prepared dataset, given its folder or its name in `data_dir`.

    Raises:
        InputError: There is no such dataset.
    """
    try:
        if paths.is_on_bucket(name) or os.path.isdir(name):
            return tfds.builder_from_directory(name).info
        return read_only_builder.builder_from_files(name, data_dir=os.fspath(data_dir)).info
    except (OSError, ValueError) as error:
        cause = str(error).strip().splitlines()[0]
        raise InputError(f"{name} is no dataset that is prepared in {data_dir}: {cause}") from None


def shards(info: tfds.core.DatasetInfo, key: str) -> list[Shard]:
    """Returns the shards of all splits of a dataset, whose text is in the feature `key`.

    Raises:
        InputError: That feature is missing, or is not one string.
    """
    stored_features = tfds.core.utils.flatten_nest_dict(info.features.get_serialized_info())
    text_keys = [
        name
        for name, feature in stored_features.items()
        if feature.tf_dtype == tf.string and not feature.shape
    ]
    if key not in text_keys:
        raise InputError(
            f"{info.full_name} has no text feature {key!r}; it has {', '.join(text_keys)}"
        )
    file_format = info.file_format or tfds.core.FileFormat.TFRECORD
    return [
        Shard(split_name, paths.absolute(path), file_format, key)
        for split_name, split in info.splits.items()
        for path in split.filepaths
    ]


def reading_order(sizes: list[int]) -> np.ndarray:
    """Returns the order in which `tfds.load` gives the records of shards of these sizes.

    The records are numbered through all shards, and their numbers are interleaved as TFDS would.
    """
    edges = np.cumsum([0, *sizes])
    shard_ranges = tf.data.Dataset.from_tensor_slices((edges[:-1], edges[1:]))
    numbers = shard_ranges.interleave(
        tf.data.Dataset.range, cycle_length=_SHARDS_AT_ONCE, block_length=_RECORDS_PER_TURN
    )
    batches = numbers.batch(_NUMBERS_PER_BATCH).as_numpy_iterator()
    return np.concatenate([np.empty(0, np.int64), *batches])
