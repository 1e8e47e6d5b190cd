"""The TFDS builder `dedup_text`."""

import dataclasses
import functools
import json
import os
import pathlib
from collections.abc import Sequence
from typing import Any, ClassVar

import tensorflow_datasets as tfds
from etils import epath

from mt3_events.base import option_fields, terminal
from mt3_events.base.errors import InputError
from mt3_events.datasets import text_examples, tfds_sources
from mt3_events.datasets.build_inputs import BuildInputs
from mt3_events.datasets.replacing_builder import ReplacingBuilder, WrittenSplit
from mt3_events.datasets.tfds_overrides import Info
from mt3_events.files.skipped import SkippedFiles
from mt3_events.parallel.workers import Workers
from mt3_events.stored import built
from mt3_events.stored.dataset_names import check_name
from mt3_events.texts import cut_plan, text_counts, text_parts
from mt3_events.texts.cut_jobs import CutJob
from mt3_events.texts.text_options import TextOptions, option_files


@dataclasses.dataclass(eq=False, kw_only=True)
class DedupTextConfig(TextOptions, tfds.core.BuilderConfig):
    """The name and the options of a de-duplicated text dataset.

    Attributes:
        name: Letters, digits and underscores.
        version: TFDS's own. Leave it unset, since the stored format gives the version.
        release_notes: TFDS's own.
        supported_versions: TFDS's own.
        description: Text for TFDS's description of the dataset.
        tags: TFDS's own.
        source: A prepared TFDS dataset, by its name or its folder. Otherwise `manual_dir` is read.
        text_key: The feature or JSON field that holds the text.
        min_length: The shortest repeat that is removed, in bytes or tokens.
        keep: `first` keeps a passage's first occurrence, and `none` removes all.
        tokenizer: A `tokenizer.json` or SentencePiece model, to count in its tokens.
        size_file: The `.size` file of deduplicate-text-datasets, to apply instead of searching.
        byterange_file: The `.byterange` file that goes with it.
        drop_empty: Whether emptied documents are left out.
        memory_budget: The bytes that the search may use.

    Raises:
        InputError: The name or an option cannot be used.
    """

    source: str | None = None

    def __post_init__(self) -> None:
        check_name(self.name)
        option_fields.collect(TextOptions, self)  # Checks them.


@dataclasses.dataclass(frozen=True)
class _Input:
    """The documents, their files and, if they are a prepared dataset, its description."""

    parts: Sequence[text_parts.Part]
    files: list[pathlib.Path]
    skipped: SkippedFiles
    root: pathlib.Path | None = None
    dataset: tfds.core.DatasetInfo | None = None


class DedupText(ReplacingBuilder):
    """A text dataset without its repeated passages. It has the features of its input.

    Args:
        data_dir: TFDS's data directory; by default $TFDS_DATA_DIR or ~/tensorflow_datasets.
        **kwargs: Those of TFDS's builders. `config` is a `DedupTextConfig`, or only a name.
    """

    BUILDER_CONFIGS: ClassVar = [DedupTextConfig(name="default")]
    MANUAL_DOWNLOAD_INSTRUCTIONS = "Pass files as --manual_dir, or give the config a source."

    def _info(self, features: Any = None, ordered: bool = False) -> Info:
        description = "Text without its repeated passages. Built by mt3_events."
        return Info(
            builder=self, description=description, features=features, disable_shuffling=ordered
        )

    def _has_input(self, config: tfds.download.DownloadConfig) -> bool:
        return bool(self.builder_config.source) or super()._has_input(config)

    def _build(self, config: tfds.download.DownloadConfig, pool: Workers) -> None:
        options = option_fields.collect(TextOptions, self.builder_config)
        documents = self._find_input(config, options.text_key)
        settings = [dataclasses.asdict(options), [part.split for part in documents.parts]]
        inputs = BuildInputs(settings, [*documents.files, *option_files(options)])
        if self._is_up_to_date(inputs, config):
            self._log_up_to_date()
        else:
            with self._drafting(inputs) as draft:
                self._write(documents, options, inputs, draft, pool)

        report = json.loads((self.data_path / built.REPORT_FILE).read_text())
        terminal.results.info(text_counts.table(built.BuiltDataset.at(self.data_path).splits))
        skipped = terminal.reasons(report["skipped"])
        terminal.warn({"Skipped": skipped, "Warnings": report["warnings"]})

    def _find_input(self, config: tfds.download.DownloadConfig, text_key: str) -> _Input:
        skipped = SkippedFiles()
        if not self.builder_config.source:
            root = pathlib.Path(config.manual_dir).expanduser().absolute()
            parts = text_parts.find_parts([root], text_key, skipped)
            return _Input(parts, text_parts.paths(parts), skipped, root=root)
        dataset = tfds_sources.open_dataset(self.builder_config.source, self.data_dir_root)
        if epath.Path(dataset.data_dir).resolve() == self.data_path.resolve():
            raise InputError(f"{dataset.full_name} would replace its source; use another name")
        shards = tfds_sources.shards(dataset, text_key)
        return _Input(
            shards, [pathlib.Path(shard.name) for shard in shards], skipped, dataset=dataset
        )

    def _write(
        self,
        documents: _Input,
        options: TextOptions,
        inputs: BuildInputs,
        draft: epath.Path,
        pool: Workers,
    ) -> None:
        is_interleaved = documents.dataset is not None and not documents.dataset.disable_shuffling
        order = tfds_sources.reading_order if is_interleaved else None
        jobs, warnings = cut_plan.plan(documents.parts, options, pool, order)
        if documents.dataset is None:
            types = list(pool.map(text_examples.field_types, documents.parts))
            fields = text_examples.Fields.of(types, options.text_key)
            features = fields.features()
        else:
            fields = None
            features = documents.dataset.features
        splits = self._write_splits(jobs, fields, draft, pool)

        report = {"skipped": documents.skipped.to_json(), "warnings": warnings}
        (draft / built.REPORT_FILE).write_text(json.dumps(report, indent=1))
        metadata = {"options": dataclasses.asdict(options), "inputs": inputs.digest}
        if documents.root:
            metadata["source"] = os.fspath(documents.root)
        self._describe(draft, self._info(features, not is_interleaved), splits, metadata)

    def _write_splits(
        self,
        jobs: list[CutJob],
        fields: text_examples.Fields | None,
        draft: epath.Path,
        pool: Workers,
    ) -> list[WrittenSplit]:
        """Writes each part as one shard, so that the order is kept."""
        jobs_by_split: dict[str, list[CutJob]] = {}
        for job in jobs:
            jobs_by_split.setdefault(job.part.split, []).append(job)
        jobs_with_paths: list[tuple[CutJob, str]] = []
        for split, its_jobs in jobs_by_split.items():
            paths = self._shard_names(split, draft).sharded_filepaths(len(its_jobs))
            jobs_with_paths += zip(its_jobs, map(os.fspath, paths), strict=True)

        write_shard = functools.partial(text_examples.write_shard, fields)
        results = iter(list(pool.map(write_shard, jobs_with_paths)))
        splits = []
        for split, its_jobs in jobs_by_split.items():
            lengths, sizes, counts = zip(*(next(results) for _ in its_jobs), strict=True)
            names = self._shard_names(split, draft)
            info = tfds.core.SplitInfo(split, list(lengths), sum(sizes), names)
            totals = text_counts.totals([(split, part_counts) for part_counts in counts])
            splits.append(WrittenSplit(info, totals[split]))
        return splits
