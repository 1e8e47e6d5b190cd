"""What both builders share: data is replaced whole, and only if its inputs have changed."""

import abc
import contextlib
import json
import logging
import os
import pathlib
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import tensorflow as tf
import tensorflow_datasets as tfds
from etils import epath

from mt3_events.base.errors import InputError
from mt3_events.curation.adding import reuse_file
from mt3_events.datasets.build_inputs import BuildInputs
from mt3_events.datasets.tfds_overrides import Info, SelfPreparingBuilder
from mt3_events.parallel.workers import Workers
from mt3_events.stored import built, event_file, fingerprint_file, record_maps, replacement
from mt3_events.stored.checksums import file_checksum
from mt3_events.stored.file_access import is_remote

_logger = logging.getLogger(__name__)
_SHARD_NAME = re.compile(r".+\.tfrecord-\d+-of-\d+")
# What the builders write beside their shards, and what macOS adds when it shows a folder.
_DISPOSABLE_FILES = (
    built.METADATA_FILE,
    built.REPORT_FILE,
    built.PAGE_FILE,
    "dataset_info.json",
    "features.json",
    "notes.bin",
    "pieces.json",
    record_maps.FILE,
    reuse_file.FILE,
    fingerprint_file.FILE,
    event_file.FILE,
    ".DS_Store",
)


class WrittenSplit(NamedTuple):
    """A split as TFDS describes it, and what `metadata.json` adds.

    Attributes:
        info: TFDS's description.
        counts: Its sizes.
        checksums: Those of its shards by name, if they were taken as the shards were written.
    """

    info: tfds.core.SplitInfo
    counts: dict[str, Any]
    checksums: Mapping[str, int] | None = None


class ReplacingBuilder(SelfPreparingBuilder, skip_registration=True):  # type: ignore[call-arg]
    """A builder of the user's own files."""

    VERSION = tfds.core.Version(built.VERSION)

    def __init__(self, *, data_dir: Any = None, **kwargs: Any) -> None:
        super().__init__(data_dir=built.data_root(data_dir), **kwargs)

    @classmethod
    def build(
        cls, root: pathlib.Path | None, config: Any, data_dir: Any, beam_options: Any = None
    ) -> None:
        """Builds a dataset in one call, unless it is up to date.

        Args:
            root: The folder or file to read. A text config that has a `source` needs none.
            config: The dataset's name and options.
            data_dir: TFDS's data directory; None is $TFDS_DATA_DIR or ~/tensorflow_datasets.
            beam_options: Runs the build on Apache Beam, with these options or flags.

        Raises:
            InputError: The input cannot be used, or the dataset cannot be written.
        """
        download = tfds.download.DownloadConfig(manual_dir=root, beam_options=beam_options)
        cls(config=config, data_dir=data_dir).download_and_prepare(download_config=download)

    @abc.abstractmethod
    def _build(self, config: tfds.download.DownloadConfig, pool: Workers) -> None:
        """Writes the dataset unless it is up to date, and logs its report."""

    def _has_input(self, config: tfds.download.DownloadConfig) -> bool:
        return config.manual_dir is not None

    def _prepare(self, config: tfds.download.DownloadConfig, mode: int | None) -> None:
        if not self._has_input(config):
            if self.is_prepared():
                return
            name = self.info.full_name
            raise InputError(f"{name} is not built. {self.MANUAL_DOWNLOAD_INSTRUCTIONS}")
        pool = Workers(config.beam_options, config.beam_runner)
        with replacement.exclusive(self.data_path), pool:
            self._build(config, pool)
        if mode is not None and not is_remote(self.data_path):
            os.chmod(self.data_dir, mode)

    def _is_up_to_date(self, inputs: BuildInputs, config: tfds.download.DownloadConfig) -> bool:
        """Returns whether the dataset that is there was built from these inputs, and is whole."""
        if config.download_mode.overwrite_dataset or not self.data_path.exists():
            return False
        try:
            dataset = built.BuiltDataset.at(self.data_path)
            if dataset.metadata["inputs"] != inputs.digest or "digest" not in dataset.metadata:
                return False
            dataset.check_all_files()
        except built.READ_ERRORS as error:
            _logger.warning("%s", str(error).partition("; build the dataset again")[0])
            return False
        return True

    def _log_up_to_date(self) -> None:
        _logger.info("%s is up to date.", self.data_dir)

    @contextlib.contextmanager
    def _drafting(self, inputs: BuildInputs) -> Iterator[epath.Path]:
        """Yields a folder for the new data, which replaces the old unless an input changes."""
        if self.data_path.exists():
            self._check_no_other_files()
            _logger.info("Replacing %s, once the new data is whole.", self.data_dir)
        with replacement.replacing(self.data_path) as draft:
            if not is_remote(draft):
                draft = draft.resolve()  # Remote workers have another working directory.
            try:
                yield draft
            except (tf.errors.OpError, OSError) as error:
                cause = getattr(error, "message", error)
                raise InputError(f"Cannot write {self.data_dir}: {cause}") from None
            inputs.check_unchanged()

    def _check_no_other_files(self) -> None:
        """Raises InputError if the dataset's folder holds a file that no build wrote."""
        own_names = set(_DISPOSABLE_FILES)
        with contextlib.suppress(*built.READ_ERRORS):  # Damaged metadata must not stop a build.
            own_names.update(built.BuiltDataset.at(self.data_path).metadata["files"])
        for path in sorted(self.data_path.iterdir()):
            if path.name not in own_names and not _SHARD_NAME.fullmatch(path.name):
                raise InputError(
                    f"{path} is no part of the dataset, and a build would delete it; move it first"
                )

    def _shard_names(self, split: str, draft: epath.Path) -> tfds.core.ShardedFileTemplate:
        """Returns what names a split's shards. The nightly TFDS has no method for this."""
        return tfds.core.ShardedFileTemplate(
            data_dir=draft, dataset_name=self.name, split=split, filetype_suffix="tfrecord"
        )

    def _describe(
        self,
        draft: epath.Path,
        info: Info,
        splits: Sequence[WrittenSplit],
        metadata: dict[str, Any],
    ) -> None:
        """Writes TFDS's description, and last `metadata.json` with these keys among its own."""
        info.set_file_format(tfds.core.FileFormat.TFRECORD)
        info.set_splits(tfds.core.SplitDict([split.info for split in splits]))
        info.write_to_directory(draft)

        described_splits = {
            split.name: {
                **counts,
                "records": split.num_examples,
                "shards": {path.name: path.stat().length for path in split.filepaths},
            }
            for split, counts, _ in splits
        }
        files = sorted(draft.iterdir())
        other_files = [path for path in files if ".tfrecord" not in path.name]
        checksums: dict[str, int] = {}
        for written in splits:
            checksums.update(written.checksums or {})
        for path in files:
            if path.name not in checksums:
                checksums[path.name] = file_checksum(path)
        metadata = {
            "format_version": built.FORMAT_VERSION,
            **metadata,
            "splits": described_splits,
            "files": {path.name: path.stat().length for path in other_files},
            "checksums": dict(sorted(checksums.items())),
        }
        (draft / built.METADATA_FILE).write_text(json.dumps(built.sealed(metadata), indent=1))
