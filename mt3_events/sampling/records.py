"""`Records`: what a recipe of training data is made of."""

import os
from collections.abc import Sequence
from typing import Any

from mt3_events.base.errors import InputError
from mt3_events.sampling.data_dirs import find_dataset
from mt3_events.sampling.views import checked_index
from mt3_events.stored.split_reader import SplitReader


class Records(Sequence[Any]):
    """The stored records of a dataset's training split, of up to 16 s each.

    A view of these is a `recipe` for `tasks.register`. An item is a dictionary of the `dataset`'s
    name and the serialized `record`.

    Args:
        name: The name that the dataset is built with.
        data_dir: TFDS's data directory; by default $TFDS_DATA_DIR or ~/tensorflow_datasets.

    Raises:
        InputError: The dataset is not built, or has no audio or no training pieces.
    """

    def __init__(self, name: str, data_dir: str | os.PathLike[str] | None = None) -> None:
        self.name = name
        self.data_dir = data_dir
        self.description = f"Records of {name}, train"
        dataset = find_dataset(name, data_dir)
        if "train" not in dataset.splits:
            raise InputError(f"{name} has no split 'train'; it has {', '.join(dataset.splits)}")
        self._reader = SplitReader(dataset, "train")

    def __len__(self) -> int:
        return len(self._reader.record_pieces)

    def __getitem__(self, index: Any) -> Any:
        return {
            "dataset": self.name,
            "record": self._reader.read_record(checked_index(index, len(self))),
        }
