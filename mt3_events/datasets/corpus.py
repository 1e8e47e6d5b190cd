"""The TFDS builder `mt3_corpus`."""

import contextlib
import dataclasses
import itertools
import json
import pathlib
import sys
from collections.abc import Sequence
from typing import Any, ClassVar

import tensorflow_datasets as tfds
from etils import epath

from mt3_events.base.digests import digest
from mt3_events.base.errors import InputError
from mt3_events.base.terminal import listing
from mt3_events.corpora import layouts
from mt3_events.corpora.build_options import BuildOptions
from mt3_events.curation import report_page
from mt3_events.curation.report import Report
from mt3_events.curation.selection import Selection
from mt3_events.datasets import magenta, record_features, shards
from mt3_events.datasets.builder import Info, Inputs, ReplacingBuilder
from mt3_events.stored import built, piece_index
from mt3_events.stored.dataset_names import check_name

# Raise this when the same files and options give other data, so that they are built again.
_RECIPE = 2

layouts.register_layout("magenta", magenta.read, magenta.FILES)


@dataclasses.dataclass(eq=False, kw_only=True)
class CorpusConfig(tfds.core.BuilderConfig):
    """The name and the options of a dataset.

    Attributes:
        name: Letters, digits and underscores.
        layout: `auto`, or one of those in docs/corpora.md.
        dedup: What train loses: `leaks`, `pieces`, `passages` or `off`. See docs/dedup.md.
        sustain: Whether the sustain pedal lengthens notes.
        strict: Whether a file that cannot be used fails the build, instead of being skipped.
        validation_share: The chance that a piece goes to validation, without split folders.
        test_share: The same for test.
        as_published: Leaves a corpus's label faults and programs as they are.
        exclude: The ids of pieces or stems to leave out, or of their folders.
        soundfont: Renders the pieces that have no audio, with FluidSynth.
        stems: Also stores the stems of training pieces, for augmentation.
    """

    layout: str = BuildOptions.layout
    dedup: str = BuildOptions.dedup
    sustain: bool = BuildOptions.sustain
    strict: bool = BuildOptions.strict
    validation_share: float = BuildOptions.validation_share
    test_share: float = BuildOptions.test_share
    as_published: bool = BuildOptions.as_published
    exclude: Sequence[str] = ()
    soundfont: str | None = None
    stems: bool = BuildOptions.stems

    def __post_init__(self) -> None:
        check_name(self.name)
        if self.name == "mega":
            raise InputError("The name mega is that of MT3's mixture; choose another")
        self._options()

    def _options(self) -> BuildOptions:
        names = (field.name for field in dataclasses.fields(BuildOptions))
        return BuildOptions(**{name: getattr(self, name) for name in names})


class Mt3Corpus(ReplacingBuilder):
    """Audio with its notes, from the folder that is given as `manual_dir`."""

    BUILDER_CONFIGS: ClassVar = [CorpusConfig(name="default")]
    MANUAL_DOWNLOAD_INSTRUCTIONS = "Pass a folder of audio and MIDI files as --manual_dir."

    def _info(self) -> Info:
        return Info(
            builder=self,
            description="Audio with its notes, for music transcription. Built by mt3_events.",
            features=record_features.features(),
        )

    def _download_and_prepare(self, dl_manager: Any, download_config: Any = None) -> None:
        root, report = pathlib.Path(download_config.manual_dir).expanduser(), Report()
        options = self.builder_config._options()
        sources = layouts.find_pieces(root, options, report)
        settings = [
            _RECIPE,
            repr(options),
            [(s.id, s.split, s.family, s.program, s.semitones, str(s.labels)) for s in sources],
            report.skipped.to_json(),
        ]
        inputs = Inputs(settings, [file for source in sources for file in source.files()])
        if not self._is_up_to_date(inputs, download_config):
            with self._drafting(inputs, download_config) as (draft, pool):
                selection = Selection(
                    root.parent if root.is_file() else root, sources, options, report, pool
                )
                splits = self._write_splits(selection, draft, download_config.num_shards)
                self._write_reports(draft, report, selection)
                metadata = {
                    "options": dataclasses.asdict(options),
                    "inputs": inputs.digest(),
                    "fingerprint": _fingerprint(report),
                    "has_audio": all(source.has_audio for source in sources),
                    "has_stems": any(piece["stems"] for piece in report.kept),
                }
                sizes = [(split, _size(report, split.name)) for split in splits]
                self._describe(draft, self._info(), sizes, metadata)
        report = built.BuiltDataset.at(self.data_path).report()
        if report.warnings:
            print(listing("Warnings", report.warnings), file=sys.stderr)
        print(report.summary())
        print(f"Report: {self.data_path / built.PAGE_FILE}, and {built.REPORT_FILE} beside it")

    def _write_splits(
        self, selection: Selection, draft: epath.Path, num_shards: int | None
    ) -> list[tfds.core.SplitInfo]:
        splits = []
        with contextlib.closing(selection.pieces()) as pieces, piece_index.indexing(draft) as add:
            for split, group in itertools.groupby(pieces, lambda piece: piece.split):
                template = self._template(split, draft)
                most = num_shards or shards.num_shards(selection.estimated_seconds(split))
                splits.append(shards.write_split(group, template, most, add))
        return splits[::-1]

    def _write_reports(self, draft: epath.Path, report: Report, selection: Selection) -> None:
        (draft / built.REPORT_FILE).write_text(report.to_json())
        title, summary = f"The dataset {self.builder_config.name}", report.sizes()
        if self.builder_config.dedup == "off":
            summary.append("De-duplication was off, so leaks were not looked for.")
        lists = report.left_out() | {"Warnings": report.warnings}
        page = report_page.page(title, summary, selection.overlaps, lists)
        (draft / built.PAGE_FILE).write_text(page)


def _size(report: Report, split: str) -> dict[str, Any]:
    seconds = [piece["seconds"] for piece in report.kept if piece["split"] == split]
    return {"pieces": len(seconds), "seconds": sum(seconds)}


def _fingerprint(report: Report) -> str:
    content = [
        (piece["piece"], piece["split"], piece["digest"], piece["stems"]) for piece in report.kept
    ]
    masks = [(piece["piece"], piece["spans"]) for piece in report.masked]
    return digest(json.dumps([_RECIPE, content, masks]).encode())
