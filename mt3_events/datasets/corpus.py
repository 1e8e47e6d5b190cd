"""The TFDS builder `mt3_corpus`."""

import contextlib
import dataclasses
import functools
import itertools
import json
import logging
import os
import pathlib
from collections.abc import Mapping
from typing import ClassVar

import tensorflow_datasets as tfds
from etils import epath

from mt3_events.base import option_fields, terminal
from mt3_events.base.errors import InputError
from mt3_events.corpora.build_options import BuildOptions, soundfont_paths
from mt3_events.curation import loading
from mt3_events.curation.adding import piece_keys
from mt3_events.curation.adding.kept_splits import EarlierSplits, read_splits
from mt3_events.curation.adding.reuse import Reuse
from mt3_events.curation.compositions import groups
from mt3_events.curation.reporting.build_report import BuildReport
from mt3_events.curation.reporting.page import render_page
from mt3_events.curation.selection import Selection
from mt3_events.curation.survey import Survey, survey_folder
from mt3_events.datasets import shard_writer
from mt3_events.datasets.build_inputs import BuildInputs
from mt3_events.datasets.replacing_builder import ReplacingBuilder, WrittenSplit
from mt3_events.datasets.tfds_overrides import Info
from mt3_events.files.digests import digest
from mt3_events.parallel.workers import Workers
from mt3_events.stored import built, piece_index, records
from mt3_events.stored.dataset_names import check_name

_logger = logging.getLogger(__name__)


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
        dedup: What train loses: `compositions`, `leaks`, `pieces`, `passages` or `off`. See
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
        labels: What becomes of training pieces whose labels do not match their audio: `fix`,
            `warn`, `drop`, or `off` for no check. See docs/labels.md.
        labels_also: The other splits, or the pieces of them, that `fix` or `drop` may change.
        drum_names: The pitches of the drums that tables name, such as `KD=35,SD=38`, with `_` for
            one to leave out. A manifest's column `drum_names` overrides it.
        manifest_map: The titles that a manifest's columns have, such as
            `labels=midi_file,audio=wav_file`. See docs/own-labels.md.
        labelled: The instruments that the labels cover, such as `drums,bass`. A layout, or a
            manifest's column `labelled`, overrides it.
        align: Takes the labels as scores, and aligns each with its recording. A manifest's column
            `align` overrides it. See docs/aligning.md.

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
        >>> builder = Mt3Corpus(config=CorpusConfig(name="mine"))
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
        inputs = _inputs(survey)
        keys = piece_keys.piece_keys(survey.sources, survey.options, inputs.stamps, pool)
        inputs.add(keys)
        if self._is_up_to_date(inputs, config) and not self._can_read_more(survey):
            self._log_up_to_date()
        else:
            with self._drafting(inputs) as draft:
                survey = self._with_earlier_build(survey, keys, config)
                self._write(root, survey, inputs, keys, draft, config.num_shards)

        report = BuildReport.from_json((self.data_path / built.REPORT_FILE).read_text())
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
            reuse=Reuse.read(self.data_path, keys),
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
                seconds = selection.estimated_seconds(split)
                most_shards = num_shards or shard_writer.num_shards(seconds)
                names = self._shard_names(split, draft)
                splits.append(
                    shard_writer.write_split(its_pieces, names, most_shards, seconds, add)
                )
        splits.reverse()  # Train is written last, and listed first.
        survey.reuse.write(draft, survey.pieces, keys)
        if self.data_path.exists():
            _logger.info("Reused %s of %s pieces.", len(selection.reused), len(survey.pieces))

        report = survey.report
        has_stems = any(piece["stems"] for piece in report.kept)
        if survey.options.stems and not has_stems:
            report.warn("Stems were asked for, but no training piece has any, so none are stored.")
        self._write_reports(draft, survey, selection)
        metadata = {
            "options": dataclasses.asdict(survey.options),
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
        page = render_page(
            title,
            summary,
            selection.shared,
            selection.flagged,
            lists,
            report.aligned,
            report.contents,
        )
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


def _inputs(survey: Survey) -> BuildInputs:
    """Returns the files that the data depends on, and the settings that no piece's key covers."""
    options = dataclasses.replace(survey.options, soundfont=None)  # It is among the files.
    settings = [repr(options), survey.report.skipped.to_json(), survey.report.excluded]
    files = [file for source in survey.sources for file in source.files()]
    return BuildInputs(settings, files + soundfont_paths(survey.options))


def _counts(report: BuildReport, split: str) -> dict[str, float]:
    seconds = [piece["seconds"] for piece in report.kept_in(split)]
    return {"pieces": len(seconds), "seconds": sum(seconds)}


def _fingerprint(report: BuildReport) -> str:
    """Returns a digest of the content, which tells one build from another."""
    content = [
        (piece["piece"], piece["split"], piece["digest"], piece["stems"], piece["labelled"])
        for piece in report.kept
    ]
    masks = [(piece["piece"], piece["spans"]) for piece in report.masked]
    return digest(json.dumps([piece_keys.RECIPE, content, masks]).encode())
