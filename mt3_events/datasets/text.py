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

from mt3_events.base.errors import InputError
from mt3_events.base.skipped import SkippedFiles
from mt3_events.base.terminal import reasons, warn
from mt3_events.base.workers import Workers
from mt3_events.datasets import text_sources
from mt3_events.datasets.builder import Info, Inputs, ReplacingBuilder
from mt3_events.stored import built
from mt3_events.stored.dataset_names import check_name
from mt3_events.texts import cleaning, text_parts
from mt3_events.texts.text_options import TextOptions, option_files

_Splits = list[tuple[tfds.core.SplitInfo, dict[str, Any]]]


@dataclasses.dataclass(eq=False, kw_only=True)
class DedupTextConfig(tfds.core.BuilderConfig):
    """The name and the options of a de-duplicated text dataset.

    Attributes:
        name: Letters, digits and underscores.
        source: A prepared TFDS dataset, by its name or its folder. Otherwise `manual_dir` is read.
        text_key: The feature or JSON field that holds the text.
        min_length: The shortest repeat that is removed, in bytes or tokens.
        keep: `first` keeps a passage's first occurrence, and `none` removes all.
        tokenizer: A `tokenizer.json` or SentencePiece model, to count in its tokens.
        size_file: The `.size` file of deduplicate-text-datasets, to apply instead of searching.
        byterange_file: The `.byterange` file that goes with it.
        drop_empty: Whether emptied documents are left out.
        memory_budget: The bytes that the search may use.
    """

    source: str | None = None
    text_key: str = TextOptions.text_key
    min_length: int = TextOptions.min_length
    keep: str = TextOptions.keep
    tokenizer: str | None = None
    size_file: str | None = None
    byterange_file: str | None = None
    drop_empty: bool = TextOptions.drop_empty
    memory_budget: int = TextOptions.memory_budget

    def __post_init__(self) -> None:
        check_name(self.name)
        self._options()

    def _options(self) -> TextOptions:
        return TextOptions(
            **{f.name: getattr(self, f.name) for f in dataclasses.fields(TextOptions)}
        )


class DedupText(ReplacingBuilder):
    """A text dataset without its repeated passages. It has the features of its input."""

    BUILDER_CONFIGS: ClassVar = [DedupTextConfig(name="default")]
    MANUAL_DOWNLOAD_INSTRUCTIONS = "Pass files as --manual_dir, or give the config a source."

    def _info(self, features: Any = None, ordered: bool = False) -> Info:
        description = "Text without its repeated passages. Built by mt3_events."
        return Info(
            builder=self, description=description, features=features, disable_shuffling=ordered
        )

    def _has_input(self, config: tfds.download.DownloadConfig) -> bool:
        return bool(self.builder_config.source) or super()._has_input(config)

    def _download_and_prepare(self, dl_manager: Any, download_config: Any = None) -> None:
        options, skipped, source = self.builder_config._options(), SkippedFiles(), None
        parts: Sequence[text_parts.Part]
        if self.builder_config.source:
            source = text_sources.open_dataset(self.builder_config.source, self.data_dir_root)
            if epath.Path(source.data_dir).resolve() == self.data_path.resolve():
                raise InputError(f"{source.full_name} would replace its source; use another name")
            parts = text_sources.shards(source, options.text_key)
            paths = [pathlib.Path(part.name) for part in parts]
        else:
            root = pathlib.Path(download_config.manual_dir).expanduser()
            parts = found = text_parts.find_parts([root], options.text_key, skipped)
            paths = text_parts.paths(found)
        settings = dataclasses.asdict(options)
        inputs = Inputs([settings, [p.split for p in parts]], [*paths, *option_files(options)])
        if not self._is_up_to_date(inputs, download_config):
            with self._drafting(inputs, download_config) as (draft, pool):
                interleaved = source is not None and not source.disable_shuffling
                order = text_sources.reading_order if interleaved else None
                jobs, warnings = cleaning.plan(parts, options, pool, order)
                fields = None
                if source is None:
                    counts = list(pool.map(text_sources.field_types, parts))
                    fields = text_sources.Fields.of(counts, options.text_key)
                splits = self._write_splits(jobs, fields, draft, pool)
                features = fields.features() if fields else source and source.features
                lists = {"skipped": skipped.to_json(), "warnings": warnings}
                (draft / built.REPORT_FILE).write_text(json.dumps(lists, indent=1))
                metadata = {"options": settings, "inputs": inputs.digest()}
                self._describe(draft, self._info(features, not interleaved), splits, metadata)
        lists = json.loads((self.data_path / built.REPORT_FILE).read_text())
        print(cleaning.table(built.BuiltDataset.at(self.data_path).splits))
        warn({"Skipped": reasons(lists["skipped"]), "Warnings": lists["warnings"]})

    def _write_splits(
        self,
        jobs: list[cleaning.Job],
        fields: text_sources.Fields | None,
        draft: epath.Path,
        pool: Workers,
    ) -> _Splits:
        """Each part becomes one shard, so that the order is kept."""
        names = dict.fromkeys(job.part.split for job in jobs)
        templates = {n: self._template(n, draft) for n in names}
        placed: list[tuple[cleaning.Job, str]] = []
        for name, template in templates.items():
            own = [job for job in jobs if job.part.split == name]
            placed += zip(own, map(os.fspath, template.sharded_filepaths(len(own))), strict=True)
        written = pool.map(functools.partial(text_sources.write_shard, fields), placed)
        rows = [(job.part.split, *row) for (job, _), row in zip(placed, written, strict=True)]
        totals = cleaning.totals([(split, counts) for split, _, _, counts in rows])
        splits = []
        for name, template in templates.items():
            lengths, sizes = zip(*(row[1:3] for row in rows if row[0] == name), strict=True)
            info = tfds.core.SplitInfo(name, list(lengths), sum(sizes), template)
            splits.append((info, totals[name]))
        return splits
