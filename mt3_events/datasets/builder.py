"""What both builders share: data is replaced whole, and only if its inputs have changed."""

import abc
import contextlib
import dataclasses
import json
import os
import pathlib
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import tensorflow as tf
import tensorflow_datasets as tfds
from etils import epath
from google.protobuf import json_format
from tensorflow_datasets.core import dataset_builder

from mt3_events.base.digests import digest
from mt3_events.base.errors import InputError
from mt3_events.base.workers import Workers
from mt3_events.stored import built, replacement


class Info(tfds.core.DatasetInfo):
    def initialize_from_bucket(self) -> None:
        """Does nothing, where the nightly TFDS looks the dataset up in its bucket."""

    def read_from_directory(self, dataset_info_dir: Any) -> None:
        """Leaves the splits empty if the files are damaged, so that a builder can replace them."""
        try:
            super().read_from_directory(dataset_info_dir)
        except (OSError, ValueError, json_format.ParseError) as error:
            print(f"{dataset_info_dir} is damaged; build it again: {error}", file=sys.stderr)


@dataclasses.dataclass(frozen=True)
class Inputs:
    """What a dataset is built from: settings that JSON can hold, and files."""

    settings: Any
    files: Sequence[pathlib.Path]

    def digest(self) -> str:
        return digest(json.dumps([self.settings, *map(_stamp, self.files)]).encode())


def _stamp(path: pathlib.Path) -> list[object]:
    """A file's change time moves even if its date is set back."""
    try:
        status = os.stat(path)
    except OSError:
        return [str(path)]
    return [str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns]


class ReplacingBuilder(dataset_builder.FileReaderBuilder, skip_registration=True):  # type: ignore[call-arg]
    """A builder whose configs are made by the user."""

    VERSION = tfds.core.Version(built.VERSION)

    def __init__(self, *, data_dir: Any = None, **kwargs: Any) -> None:
        super().__init__(data_dir=built.data_root(data_dir), **kwargs)

    def _create_builder_config(self, builder_config: Any, *_: Any, **__: Any) -> Any:
        """Accepts any name, where TFDS accepts only the predefined ones."""
        if isinstance(builder_config, str):
            return type(self.BUILDER_CONFIGS[0])(name=builder_config.partition(":")[0])
        return builder_config or self.BUILDER_CONFIGS[0]

    def download_and_prepare(
        self,
        *,
        download_config: tfds.download.DownloadConfig | None = None,
        file_format: Any = None,
        **_: Any,
    ) -> None:
        """Builds the dataset, unless it was built from these very files and options.

        TFDS's own method keeps whatever has the same name. With no input, as in `tfds.load`, a
        dataset that is built is kept.
        """
        config = download_config or tfds.download.DownloadConfig()
        if {file_format, self.info.file_format} - {None, "tfrecord", tfds.core.FileFormat.TFRECORD}:
            raise InputError(f"{self.name} is stored as tfrecord; leave out the file format")
        if config.max_examples_per_split is not None:
            raise InputError("max_examples_per_split is not supported; build a smaller folder")
        if self._has_input(config):
            with replacement.exclusive(self.data_path):
                self._download_and_prepare(None, config)
        elif not self.is_prepared():
            raise InputError(
                f"{self.info.full_name} is not built. {self.MANUAL_DOWNLOAD_INSTRUCTIONS}"
            )
        # `info` is cached, and the features may have changed.
        fresh = self._info()
        fresh.read_from_directory(self.data_dir)
        self.info.__dict__.update(vars(fresh))

    def _has_input(self, config: tfds.download.DownloadConfig) -> bool:
        return config.manual_dir is not None

    @abc.abstractmethod
    def _download_and_prepare(self, dl_manager: Any, download_config: Any = None) -> None: ...

    def _is_up_to_date(self, inputs: Inputs, config: tfds.download.DownloadConfig) -> bool:
        try:
            dataset = built.BuiltDataset.at(self.data_path)
            json.loads((self.data_path / built.REPORT_FILE).read_text())
            for split in dataset.splits:
                dataset.shards(split)
            for name, size in dataset.metadata["files"].items():
                if (self.data_path / name).stat().length != size:
                    return False
        except (OSError, ValueError):
            return False
        info = self._info()
        info.read_from_directory(self.data_path)
        same = dataset.metadata["inputs"] == inputs.digest() and bool(info.splits)
        if current := same and not config.download_mode.overwrite_dataset:
            print(f"{self.data_dir} is up to date.", file=sys.stderr)
        return current

    @contextlib.contextmanager
    def _drafting(
        self, inputs: Inputs, config: tfds.download.DownloadConfig
    ) -> Iterator[tuple[epath.Path, Workers]]:
        """Yields a folder for the new data, which replaces the old unless an input changes."""
        if self.data_path.exists():
            print(f"Replacing {self.data_dir}, once the new data is whole.", file=sys.stderr)
        before = [_stamp(path) for path in inputs.files]
        pool = Workers(config.beam_options, config.beam_runner)
        with replacement.replacing(self.data_path) as draft, pool:
            try:
                yield draft, pool
            except (tf.errors.OpError, OSError) as error:
                cause = getattr(error, "message", error)
                raise InputError(f"Cannot write {self.data_dir}: {cause}") from None
            for path, stamp in zip(inputs.files, before, strict=True):
                if _stamp(path) != stamp:
                    raise InputError(f"{path} changed during the build; build again")

    def _template(self, split: str, draft: epath.Path) -> tfds.core.ShardedFileTemplate:
        """Made here, since the nightly TFDS has no method for it."""
        return tfds.core.ShardedFileTemplate(
            data_dir=draft, dataset_name=self.name, split=split, filetype_suffix="tfrecord"
        )

    def _describe(
        self,
        draft: epath.Path,
        info: Info,
        splits: Iterable[tuple[tfds.core.SplitInfo, dict[str, Any]]],
        metadata: dict[str, Any],
    ) -> None:
        """Writes TFDS's description and ours, given each split with more to say of it."""
        splits = list(splits)
        described = {
            split.name: more
            | {"records": split.num_examples}
            | {"shards": {path.name: path.stat().length for path in split.filepaths}}
            for split, more in splits
        }
        metadata = {"format_version": built.FORMAT_VERSION, **metadata, "splits": described}
        others = (path for path in draft.iterdir() if ".tfrecord" not in path.name)
        metadata["files"] = {path.name: path.stat().length for path in sorted(others)}
        (draft / built.METADATA_FILE).write_text(json.dumps(metadata, indent=1))
        info.set_file_format(tfds.core.FileFormat.TFRECORD)
        info.set_splits(tfds.core.SplitDict([split for split, _ in splits]))
        info.write_to_directory(draft)

    @classmethod
    def build(
        cls, root: pathlib.Path | None, config: Any, data_dir: Any, beam_options: Any = None
    ) -> None:
        download = tfds.download.DownloadConfig(manual_dir=root, beam_options=beam_options)
        cls(config=config, data_dir=data_dir).download_and_prepare(download_config=download)
