"""The places where the builders depart from TFDS, which has no public hook for them.

tests/datasets/test_tfds_overrides.py fails if TFDS changes what is overridden here.
"""

import abc
import logging
from typing import Any

import tensorflow_datasets as tfds
from google.protobuf import json_format

# The public builders make TFDS write the shards, with a gigabyte of records in memory.
from tensorflow_datasets.core.dataset_builder import FileReaderBuilder

from mt3_events.base.errors import InputError

_logger = logging.getLogger(__name__)
_TFRECORD_OR_DEFAULT = {None, "tfrecord", tfds.core.FileFormat.TFRECORD}


class Info(tfds.core.DatasetInfo):
    """A description that opens no connection, and that a damaged dataset does not stop."""

    def initialize_from_bucket(self) -> None:
        """Does nothing, where the nightly TFDS looks the dataset up in its bucket."""

    def read_from_directory(self, dataset_info_dir: Any) -> None:
        """Leaves the splits empty if the files are damaged, so that a builder can replace them."""
        try:
            super().read_from_directory(dataset_info_dir)
        except (OSError, ValueError, json_format.ParseError) as error:
            _logger.warning("%s is damaged; build it again: %s", dataset_info_dir, error)


class SelfPreparingBuilder(FileReaderBuilder, skip_registration=True):  # type: ignore[call-arg]
    """A builder that takes configs of any name, and decides for itself when to build."""

    def download_and_prepare(
        self,
        *,
        download_dir: Any = None,
        download_config: tfds.download.DownloadConfig | None = None,
        file_format: Any = None,
        permissions: Any = None,
    ) -> None:
        """Builds the dataset, unless it was built from these very files and options.

        TFDS's own method keeps any dataset of the same name, or else deletes it before it builds.
        With no input, as in `tfds.load`, a dataset that is built is kept.

        Args:
            download_dir: Not used, since nothing is downloaded.
            download_config: Its `manual_dir` is the input. Its Beam options, `num_shards` and a
                `download_mode` that overwrites are followed too.
            file_format: Only `tfrecord` is stored.
            permissions: TFDS's `Permissions`, whose `mode` the dataset's folder gets.

        Raises:
            InputError: The input cannot be used, or an option is not supported.
        """
        config = download_config or tfds.download.DownloadConfig()
        if not {file_format, self.info.file_format} <= _TFRECORD_OR_DEFAULT:
            raise InputError(f"{self.name} is stored as tfrecord; leave out the file format")
        if config.max_examples_per_split is not None:
            raise InputError("max_examples_per_split is not supported; build a smaller folder")
        self._prepare(config, permissions.mode if permissions else None)

        # TFDS caches these two for good, and a new build can have other features.
        fresh = self._info()
        fresh.read_from_directory(self.data_dir)
        self.info.__dict__.update(vars(fresh))
        self.__dict__.pop("_example_specs", None)

    @abc.abstractmethod
    def _prepare(self, config: tfds.download.DownloadConfig, mode: int | None) -> None:
        """Leaves a whole dataset in `data_dir`, or raises InputError."""

    def _download_and_prepare(self, dl_manager: Any, download_config: Any = None) -> None:
        """TFDS requires this, and calls it only from the method that is replaced above."""
        self.download_and_prepare(download_config=download_config)

    def _create_builder_config(self, builder_config: Any, version: Any = None) -> Any:
        """Accepts any name, where TFDS accepts the predefined ones and reserves them."""
        if isinstance(builder_config, str):
            name, _, _ = builder_config.partition(":")
            return type(self.BUILDER_CONFIGS[0])(name=name)
        return builder_config or self.BUILDER_CONFIGS[0]
