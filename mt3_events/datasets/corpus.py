"""The TFDS builder `mt3_corpus`."""

import contextlib
import dataclasses
import itertools
import json
import os
import pathlib
import sys
from collections.abc import Sequence
from typing import Any, ClassVar

import tensorflow as tf
import tensorflow_datasets as tfds
from etils import epath
from google.protobuf import json_format
from tensorflow_datasets.core import dataset_builder

from mt3_events.corpora import folder, identity
from mt3_events.corpora.options import BuildOptions, check_name
from mt3_events.corpora.pieces import Source
from mt3_events.corpora.report import Report, listing
from mt3_events.corpora.selection import Selection
from mt3_events.datasets import built, records, replacement, shards
from mt3_events.errors import InputError

# Raise this when the same files and options give other data, so that they are built again.
_RECIPE = 1


@dataclasses.dataclass(eq=False, kw_only=True)
class CorpusConfig(tfds.core.BuilderConfig):
    """The name and the options of a dataset.

    Attributes:
        name: Letters, digits and underscores.
        layout: `auto` or `folder`, which are the same.
        dedup: `leaks` drops leaks and duplicates from train; `off` keeps them.
        sustain: Whether the sustain pedal lengthens notes.
        strict: Whether a file that cannot be used fails the build, instead of being skipped.
        validation_share: The chance that a piece goes to validation, without split folders.
        test_share: The same for test.
    """

    layout: str = BuildOptions.layout
    dedup: str = BuildOptions.dedup
    sustain: bool = BuildOptions.sustain
    strict: bool = BuildOptions.strict
    validation_share: float = BuildOptions.validation_share
    test_share: float = BuildOptions.test_share

    def __post_init__(self) -> None:
        check_name(self.name)
        self._options()

    def _options(self) -> BuildOptions:
        names = (field.name for field in dataclasses.fields(BuildOptions))
        return BuildOptions(**{name: getattr(self, name) for name in names})


class _Info(tfds.core.DatasetInfo):
    def initialize_from_bucket(self) -> None:
        """Does nothing, where the nightly TFDS looks the dataset up in its bucket."""

    def read_from_directory(self, dataset_info_dir: Any) -> None:
        """Leaves the splits empty if the files are damaged, so that a builder can replace them."""
        try:
            super().read_from_directory(dataset_info_dir)
        except (OSError, ValueError, json_format.ParseError) as error:
            print(f"{dataset_info_dir} is damaged; build it again: {error}", file=sys.stderr)


class Mt3Corpus(dataset_builder.FileReaderBuilder):
    """Audio with its notes, from the folder that is given as `manual_dir`."""

    VERSION = tfds.core.Version(built.VERSION)
    BUILDER_CONFIGS: ClassVar = [CorpusConfig(name="default")]
    MANUAL_DOWNLOAD_INSTRUCTIONS = "Pass a folder of audio and MIDI files as --manual_dir."

    def __init__(self, *, data_dir: Any = None, **kwargs: Any) -> None:
        super().__init__(data_dir=built.data_root(data_dir), **kwargs)

    def _create_builder_config(self, builder_config: Any, *_: Any, **__: Any) -> CorpusConfig:
        """Accepts any name, where TFDS accepts only the predefined ones."""
        if isinstance(builder_config, str):
            return CorpusConfig(name=builder_config.partition(":")[0])
        return builder_config or self.BUILDER_CONFIGS[0]

    def _info(self) -> _Info:
        return _Info(
            builder=self,
            description="Audio with its notes, for music transcription. Built by mt3_events.",
            features=records.features(),
        )

    def download_and_prepare(
        self,
        *,
        download_config: tfds.download.DownloadConfig | None = None,
        file_format: Any = None,
        **_: Any,
    ) -> None:
        """Builds the dataset, unless it was built from these very files and options.

        TFDS's own method keeps whatever has the same name. With no `manual_dir`, as in `tfds.load`,
        a dataset that is built is kept.
        """
        config = download_config or tfds.download.DownloadConfig()
        if {file_format, self.info.file_format} - {None, "tfrecord", tfds.core.FileFormat.TFRECORD}:
            raise InputError(f"{self.name} is stored as tfrecord; leave out the file format")
        if config.manual_dir is not None:
            with replacement.exclusive(self.data_path):
                self._download_and_prepare(None, config)
        elif not self.is_prepared():
            raise InputError(
                f"{self.info.full_name} is not built. {self.MANUAL_DOWNLOAD_INSTRUCTIONS}"
            )
        self.info.read_from_directory(self.data_dir)

    def _download_and_prepare(self, dl_manager: Any, download_config: Any = None) -> None:
        if download_config.max_examples_per_split is not None:
            raise InputError("max_examples_per_split would cut pieces; build a smaller folder")
        root, report = pathlib.Path(download_config.manual_dir).expanduser(), Report()
        options = self.builder_config._options()
        sources = folder.find_pieces(root, report)
        inputs = _inputs_digest(sources, options, report)
        if not download_config.download_mode.overwrite_dataset and self._is_built_from(inputs):
            print(f"{self.data_dir} is up to date.", file=sys.stderr)
        else:
            if self.data_path.exists():
                print(f"Replacing {self.data_dir}, once the new data is whole.", file=sys.stderr)
            selection = Selection(root, sources, options, report)
            with replacement.replacing(self.data_path) as draft:
                try:
                    splits = self._write_splits(selection, draft, download_config.num_shards)
                except tf.errors.OpError as error:
                    raise InputError(f"Cannot write {self.data_dir}: {error.message}") from None
                self._describe(draft, splits, report, inputs)
        report = built.BuiltDataset.at(self.data_path).report()
        if report.warnings:
            print(*listing("Warnings", report.warnings), sep="\n", file=sys.stderr)
        print(report.summary())
        print(f"Report: {self.data_path / built.REPORT_FILE}")

    def _is_built_from(self, inputs: str) -> bool:
        try:
            dataset = built.BuiltDataset.at(self.data_path)
            dataset.report()
            for split in dataset.splits:
                dataset.shards(split)
            info = self._info()
            info.read_from_directory(self.data_path)
            return dataset.metadata["inputs"] == inputs and bool(info.splits)
        except (OSError, ValueError):
            return False

    def _write_splits(
        self, selection: Selection, draft: epath.Path, num_shards: int | None
    ) -> list[tfds.core.SplitInfo]:
        splits = []
        with contextlib.closing(selection.pieces()) as pieces:
            for split, group in itertools.groupby(pieces, lambda piece: piece.split):
                template = self._get_filename_template(split).replace(data_dir=draft)
                most = num_shards or shards.num_shards(selection.estimated_seconds(split))
                splits.append(shards.write_split(group, template, most))
        return splits[::-1]

    def _describe(
        self, draft: epath.Path, splits: list[tfds.core.SplitInfo], report: Report, inputs: str
    ) -> None:
        content = [(piece["piece"], piece["split"], piece["digest"]) for piece in report.kept]
        metadata: dict[str, Any] = {
            "format_version": records.FORMAT_VERSION,
            "options": dataclasses.asdict(self.builder_config._options()),
            "inputs": inputs,
            "fingerprint": identity.digest(json.dumps([_RECIPE, content]).encode()),
            "splits": {},
        }
        for split in splits:
            seconds = [piece["seconds"] for piece in report.kept if piece["split"] == split.name]
            metadata["splits"][split.name] = {
                "pieces": len(seconds),
                "seconds": sum(seconds),
                "records": split.num_examples,
                "shards": {path.name: path.stat().length for path in split.filepaths},
            }
        (draft / built.REPORT_FILE).write_text(report.to_json())
        (draft / built.METADATA_FILE).write_text(json.dumps(metadata, indent=1))
        info = self._info()
        info.set_file_format(tfds.core.FileFormat.TFRECORD)
        info.set_splits(tfds.core.SplitDict(splits))
        info.write_to_directory(draft)


def build(root: pathlib.Path, config: CorpusConfig, data_dir: str | pathlib.Path | None) -> None:
    download_config = tfds.download.DownloadConfig(manual_dir=root)
    Mt3Corpus(config=config, data_dir=data_dir).download_and_prepare(
        download_config=download_config
    )


def _inputs_digest(sources: Sequence[Source], options: BuildOptions, report: Report) -> str:
    """Changes with any file or option. A file's change time moves even if its date is set back."""

    def stamp(path: pathlib.Path) -> list[object]:
        try:
            status = os.stat(path)
        except OSError:
            return [str(path)]
        return [str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns]

    files = [[s.id, s.split, stamp(s.audio), stamp(s.labels)] for s in sources]
    facts = [_RECIPE, dataclasses.asdict(options), files, report.skipped]
    return identity.digest(json.dumps(facts).encode())
