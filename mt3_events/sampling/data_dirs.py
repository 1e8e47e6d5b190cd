"""Finds a dataset in the data directory that seqio's tasks use, without importing seqio."""

import os
import sys

from mt3_events.stored.built import BUILDER_NAME, VERSION, BuiltDataset


def find_dataset(name: str, data_dir: str | os.PathLike[str] | None) -> BuiltDataset:
    """Opens a dataset. seqio's override of the directory, T5X's `--tfds_data_dir`, comes first."""
    seqio = sys.modules.get("seqio")  # Nothing can have set the override before it is imported.
    if seqio is not None:
        given = os.fspath(data_dir) if data_dir else None
        data_dir = seqio.utils.LazyTfdsLoader(f"{BUILDER_NAME}/{name}:{VERSION}", given).data_dir
    return BuiltDataset.find(name, data_dir)
