"""The TFDS builder `mt3_corpus`."""

import contextlib
import dataclasses
import functools
import itertools
import json
import logging
import os
import pathlib
from collections.abc import Iterable, Mapping
from typing import ClassVar

import tensorflow_datasets as tfds
from etils import epath

from mt3_events.base import option_fields, terminal
from mt3_events.base.digests import digest
from mt3_events.base.errors import InputError
from mt3_events.base.workers import Workers
from mt3_events.corpora import layouts
from mt3_events.corpora.build_options import BuildOptions, soundfont_paths, stored_options
from mt3_events.corpora.excerpts import Excerpt
from mt3_events.corpora.sources import Ensemble, Source
from mt3_events.curation import loading
from mt3_events.curation.compositions import groups
from mt3_events.curation.kept_splits import EarlierSplits
from mt3_events.curation.pieces import Piece
from mt3_events.curation.report import Report
from mt3_events.curation.report_page import render_page
from mt3_events.curation.selection import Selection
from mt3_events.curation.survey import Survey, survey_folder
from mt3_events.datasets.build_inputs import BuildInputs
from mt3_events.datasets.piece_keys import piece_keys
from mt3_events.datasets.reader_code import code_digest
from mt3_events.datasets.replacing_builder import ReplacingBuilder, WrittenSplit
from mt3_events.datasets.tfds_overrides import Info
from mt3_events.stored import built, piece_index, records, restoring, reuse_file, shards
from mt3_events.stored.dataset_names import check_name
from mt3_events.stored.earlier_splits import read_splits

_logger = logging.getLogger(__name__)
# Raise this when the same files and options give other data, or other sketches or fingerprints, so
# that they are built again and no piece is reused.
_RECIPE = 3


@dataclasses.dataclass(eq=False)
class CorpusConfig(BuildOptions, tfds.core.BuilderConfig):
    """The name and the options of a dataset of music.

    Attributes:
        name: Letters, digits and underscores.
        version: TFDS's own. Leave it unset, since the stored format gives the version.
        release_notes: TFDS's own.
        supported_versions: TFDS's own.
        description: Text for TFDS's description of the dataset.
        tags: TFDS's own.
        layout: `auto`, or one of those in docs/corpora.md.
        dedup: What train loses: `leaks`, `compositions`, `pieces`, `passages` or `off`. See
            docs/dedup.md.
        sustain: Whether the sustain pedal lengthens notes.
        strict: Whether a file that cannot be used fails the build, instead of being skipped.
        validation_share: The chance that a piece goes to validation, where there are no splits.
        test_share: The same for test.
        as_published: Leaves a corpus's label faults and programs as they are.
        exclude: The ids of pieces or stems to leave out, or of their folders.
        soundfont: An SF2 or SF3 file, with which FluidSynth renders the pieces that have no audio.
            From a list of them, each track draws one.
        stems: Also stores the stems of training pieces, for augmentation.
        columns: Those of every table of notes in order, such as `onset,frequency,duration`, with
            `_` for one to ignore. A manifest's column `columns` overrides it.
        labels: What becomes of training pieces whose labels do not match their audio: `warn`,
            `fix`, `drop`, or `off` for no check. See docs/labels.md.
        labels_also: The other splits, or the pieces of them, that `fix` or `drop` may change.
        drum_names: The pitches of the drums that tables name, such as `KD=35,SD=38`, with `_` for
            one to leave out. A manifest's column `drum_names` overrides it.
        manifest_map: The titles that a manifest's columns have, such as
            `labels=midi_file,audio=wav_file`. See docs/own-labels.md.

    Raises:
        InputError: The name or an option cannot be used.
    """

    def __post_init__(self) -> None:
        check_name(self.name)
        if self.name == "mega":
            raise InputError("The name mega is that of MT3's mixture; choose another")
        option_fields.collect(BuildOptions, self)  # Checks them.


class Mt3Corpus(ReplacingBuilder):
    """Audio with its notes, from the folder that is given as `manual_dir`.

    Args:
        data_dir: TFDS's data directory; by default $TFDS_DATA_DIR or ~/tensorflow_datasets.
        **kwargs: Those of TFDS's builders. `config` is a `CorpusConfig`, or only a name.

    Example:
        >>> import tensorflow_datasets as tfds
        >>> from mt3_events.datasets import CorpusConfig, Mt3Corpus
        >>> builder = Mt3Corpus(config=CorpusConfig(name="mine", dedup="leaks"))
        >>> from_folder = tfds.download.DownloadConfig(manual_dir="music")
        >>> builder.download_and_prepare(download_config=from_folder)
        >>> sorted(builder.info.splits)
        ['test', 'train', 'validation']
    """

    BUILDER_CONFIGS: ClassVar = [CorpusConfig(name="default")]
    MANUAL_DOWNLOAD_INSTRUCTIONS = "Pass a folder of audio and MIDI files as --manual_dir."

    def _info(self) -> Info:
        description = "Audio with its notes, for music transcription. Built by mt3_events."
        return Info(builder=self, description=description, features=_features())

    def _build(self, config: tfds.download.DownloadConfig, pool: Workers) -> None:
        options = option_fields.collect(BuildOptions, self.builder_config)
        root = pathlib.Path(config.manual_dir).expanduser()
        survey = survey_folder(root, options, pool)
        code = _reader_code(survey)
        inputs = _inputs(survey, code)
        if self._is_up_to_date(inputs, config) and not self._can_read_more(survey):
            self._log_up_to_date()
        else:
            keys = piece_keys(survey.sources, survey.options, inputs, [_RECIPE, code])
            with self._drafting(inputs) as draft:
                survey = self._with_earlier_build(survey, keys, config)
                self._write(root, survey, inputs, keys, draft, config.num_shards)

        report = built.BuiltDataset.at(self.data_path).report()
        terminal.warn({"Warnings": report.warnings})
        terminal.results.info(report.summary())
        page = self.data_path / built.PAGE_FILE
        terminal.results.info("Report: %s, and %s beside it", page, built.REPORT_FILE)

    def _can_read_more(self, survey: Survey) -> bool:
        """Tries the skipped pieces again, since a cause such as a full disk can pass."""
        report = built.BuiltDataset.at(self.data_path).report()
        settled = {entry["piece"] for entry in report.kept + report.dropped}
        skipped = [source for source in survey.sources if source.id not in settled]
        can_load = functools.partial(loading.can_load, survey.options)
        return any(survey.pool.map(can_load, skipped, "threads"))

    def _with_earlier_build(
        self, survey: Survey, keys: Mapping[str, str], config: tfds.download.DownloadConfig
    ) -> Survey:
        """Gives the survey the splits and the unchanged pieces of the dataset that is there."""
        if not self.data_path.exists():
            return survey
        if config.download_mode.overwrite_dataset:
            anew = EarlierSplits(why_drawn_anew="the download mode overwrites the dataset")
            return dataclasses.replace(survey, earlier_splits=anew)
        return dataclasses.replace(
            survey,
            earlier_splits=read_splits(self.data_path, survey.options),
            reuse=restoring.reuse_of(self.data_path, keys),
        )

    def _write(
        self,
        root: pathlib.Path,
        survey: Survey,
        inputs: BuildInputs,
        keys: Mapping[str, str],
        draft: epath.Path,
        num_shards: int | None,
    ) -> None:
        selection = Selection(survey)
        splits = []
        with contextlib.closing(selection.pieces()) as pieces, piece_index.indexing(draft) as add:
            for split, its_pieces in itertools.groupby(pieces, lambda piece: piece.split):
                most_shards = num_shards or shards.num_shards(selection.estimated_seconds(split))
                names = self._shard_names(split, draft)
                splits.append(_write_split(its_pieces, names, most_shards, add))
        splits.reverse()  # Train is written last, and listed first.
        reuse_file.write(draft, survey.pieces, keys, survey.reuse)
        if self.data_path.exists():
            _logger.info("Reused %s of %s pieces.", len(selection.reused), len(survey.pieces))

        report = survey.report
        has_stems = any(piece["stems"] for piece in report.kept)
        if survey.options.stems and not has_stems:
            report.warn("Stems were asked for, but no training piece has any, so none are stored.")
        self._write_reports(draft, survey, selection)
        metadata = {
            "options": stored_options(survey.options),
            "source": os.path.abspath(root),
            "inputs": inputs.digest,
            "fingerprint": _fingerprint(report),
            "has_audio": bool(survey.options.soundfont) or survey.sources[0].has_audio,
            "has_stems": has_stems,
        }
        written = [
            WrittenSplit(info, _counts(report, info.name), checksums) for info, checksums in splits
        ]
        self._describe(draft, self._info(), written, metadata)

    def _write_reports(self, draft: epath.Path, survey: Survey, selection: Selection) -> None:
        report = survey.report
        summary = [f"{split}: {', '.join(sizes)}" for split, *sizes in report.sizes()]
        searched = survey.options.dedup != "off"
        if not searched:
            summary.append("De-duplication was off, so leaks were not looked for.")
        if survey.options.labels == "off":
            summary.append("The label check was off.")
        title = f"The dataset {self.builder_config.name}"
        across = groups.across_splits(survey.pieces, survey.compositions if searched else [])
        lists = {groups.HEADING: across} | report.left_out() | {"Warnings": report.warnings}
        page = render_page(title, summary, selection.shared, selection.flagged, lists)
        (draft / built.REPORT_FILE).write_text(report.to_json())
        (draft / built.PAGE_FILE).write_text(page)


def _features() -> tfds.features.FeaturesDict:
    """Returns the fields of a record as TFDS's features."""
    features = {}
    for name, (dtype, doc, row_size) in records.FIELDS.items():
        if dtype is str:
            features[name] = tfds.features.Text(doc=doc)
        elif row_size is None:
            features[name] = tfds.features.Scalar(dtype, doc=doc)
        else:
            features[name] = tfds.features.Tensor(
                shape=(None, row_size), dtype=dtype, encoding="bytes", doc=doc
            )
    return tfds.features.FeaturesDict(features)


def _reader_code(survey: Survey) -> str:
    """Returns a digest of any code of the user's that lists or reads the pieces."""
    source_types = {kind for source in survey.sources for kind in type(source).__mro__[:-1]}
    return code_digest([layouts.reader(survey.report.layout), *source_types])


def _inputs(survey: Survey, code: str) -> BuildInputs:
    """Returns all that the data depends on."""
    pieces = [
        (piece.id, piece.split, piece.family, piece.program, piece.semitones, piece.corrections)
        for piece in survey.sources
    ]
    options = dataclasses.replace(survey.options, soundfont=None)  # It is among the files.
    settings = [_RECIPE, code, repr(options), pieces, survey.report.skipped.to_json()]
    files = [file for source in survey.sources for file in source.files()]
    files += soundfont_paths(survey.options)
    settings += [(piece.id, piece.columns) for piece in survey.sources if piece.columns]
    if survey.report.layout == "manifest":
        settings += map(_manifest_cells, survey.sources)
    return BuildInputs(settings, files)


def _manifest_cells(source: Source) -> list[object]:
    """Returns all that a manifest says of a piece and its stems, beside the files."""
    if isinstance(source, Excerpt):
        return [source.start, source.end, source.labels_start, _manifest_cells(source.whole)]
    parts = source.parts if isinstance(source, Ensemble) else ()
    return [source.program, source.columns, source.drum_names, *map(_manifest_cells, parts)]


def _write_split(
    pieces: Iterable[Piece],
    names: tfds.core.ShardedFileTemplate,
    most_shards: int,
    add_to_index: piece_index.AddToIndex,
) -> tuple[tfds.core.SplitInfo, dict[str, int]]:
    """Writes a split's shards. Returns its description, and each shard's checksum by name."""

    def unnamed(shard: int) -> epath.Path:
        return names.data_dir / f"{names.split}-{shard}"

    with contextlib.ExitStack() as files:
        written = shards.write_split(
            pieces,
            most_shards,
            open_shard=lambda shard: files.enter_context(unnamed(shard).open("wb")),
            add_to_index=add_to_index,
        )
    # A shard's name holds the number of shards, which is known only now.
    checksums = {}
    for shard, path in enumerate(names.sharded_filepaths(len(written))):
        unnamed(shard).replace(path)
        checksums[path.name] = written[shard].checksum
    info = tfds.core.SplitInfo(
        name=names.split,
        shard_lengths=[shard.num_records for shard in written],
        num_bytes=sum(shard.data_bytes for shard in written),
        filename_template=names,
    )
    return info, checksums


def _counts(report: Report, split: str) -> dict[str, float]:
    seconds = [piece["seconds"] for piece in report.kept_in(split)]
    return {"pieces": len(seconds), "seconds": sum(seconds)}


def _fingerprint(report: Report) -> str:
    """Returns a digest of the content, by which a stale seqio cache is told."""
    content = [
        (piece["piece"], piece["split"], piece["digest"], piece["stems"]) for piece in report.kept
    ]
    masks = [(piece["piece"], piece["spans"]) for piece in report.masked]
    return digest(json.dumps([_RECIPE, content, masks]).encode())
