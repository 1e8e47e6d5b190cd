"""Searches a corpus for copies, leaks and wrong labels, without building it."""

import dataclasses
import pathlib
from typing import Any

from mt3_events.base import remarks
from mt3_events.base.errors import InputError
from mt3_events.base.progress import bar
from mt3_events.corpora.build_options import BuildOptions
from mt3_events.corpora.listing_report import ListingReport
from mt3_events.curation.compositions import groups
from mt3_events.curation.label_reading import LabelledPiece
from mt3_events.curation.labels.actions import Flagged
from mt3_events.curation.labels.checking import check_labels
from mt3_events.curation.labels.findings import Finding
from mt3_events.curation.reporting import shared_music
from mt3_events.curation.reporting.shared_music import SharedMusic
from mt3_events.curation.survey import Survey, survey_folder
from mt3_events.notes.instruments import read_instruments
from mt3_events.parallel.workers import Workers


@dataclasses.dataclass(frozen=True)
class Audit:
    """What was found in a corpus.

    Attributes:
        num_pieces: How many pieces were compared.
        shared: The pairs among them that share music.
        report: What was left out.
        compositions: The ids of the pieces of each composition that has several.
        across_splits: A line for each of those that lies in several splits.
        flagged: The pieces whose labels do not match their audio.
        unchecked: The ids of those that have audio, but too little for that check.
    """

    num_pieces: int
    shared: list[SharedMusic]
    report: ListingReport
    compositions: list[list[str]]
    across_splits: list[str]
    flagged: list[Flagged]
    unchecked: list[str]

    def to_json(self) -> dict[str, Any]:
        """Returns what `audit --json` prints."""
        return {
            "pieces": self.num_pieces,
            **shared_music.json_lists(self.shared),
            "compositions": self.compositions,
            "labels": [entry for flagged in self.flagged for entry in flagged.to_json()],
            "unchecked": self.unchecked,
            "skipped": self.report.skipped.to_json(),
        }


def audit(
    root: pathlib.Path,
    pipeline_options: Any = None,
    layout: str | None = None,
    checks_labels: bool = True,
    **label_options: Any,
) -> Audit:
    """Compares the pieces that a build would find, and any labels or audio on their own.

    Args:
        root: The corpus's folder, or a manifest's file.
        pipeline_options: Runs the search on Apache Beam, with these options.
        layout: As for a build. Without it, a plain folder's pieces are named by their paths.
        checks_labels: Whether labels are compared with their audio, all of which is then read.
        **label_options: `columns`, `drum_names`, `manifest_map` and `labelled`, as for a build.

    Returns:
        The audit. Where a corpus gives no splits, none are drawn, and every pair is a `copy`.
    """
    options = BuildOptions(layout=layout or "auto", **label_options)
    with Workers(pipeline_options) as pool:
        survey = survey_folder(
            root, options, pool, labels_only=True, by_path=layout is None, save_notes=False
        )
        pieces = survey.labelled
        if not pieces:
            raise InputError(f"No piece in {root} can be read, such as {survey.report.skipped[0]}")
        pairs = survey.pairs(pieces)
        flagged, unchecked = _check_all_labels(survey) if checks_labels else ([], [])
        for piece in pieces:
            if not piece.source.has_labels and piece.id not in survey.reuse.fingerprints:
                survey.skip(piece.source, InputError("it cannot be read as audio"))
    report = survey.report
    for piece in pieces:
        report.warn_of_files(survey.root, piece.remarks.warnings)
    report.warnings += report.file_warnings()
    shared = shared_music.describe(pairs, pieces)
    shared = [item if item.a.id < item.b.id else item.swapped() for item in shared]
    shared.sort(key=lambda item: item.b.id)
    return Audit(
        num_pieces=len(pieces),
        shared=shared_music.worst_first(shared),
        report=report,
        compositions=groups.ids_of(pieces, survey.compositions),
        across_splits=groups.across_splits(pieces, survey.compositions),
        flagged=flagged,
        unchecked=unchecked,
    )


def _check_all_labels(survey: Survey) -> tuple[list[Flagged], list[str]]:
    """Returns the pieces with findings, and the ids of those that could not be checked."""
    pieces = [
        piece for piece in survey.labelled if piece.source.has_audio and piece.source.has_labels
    ]
    pieces = [piece for piece in pieces if not piece.source.align]  # A score has its own timing.
    pieces.sort(key=lambda piece: piece.id)
    results = bar(
        "Checking labels", "piece", survey.pool.map(_check, pieces, "threads"), len(pieces)
    )
    flagged = []
    unchecked = []
    for piece, result in zip(pieces, results, strict=True):
        if isinstance(result, InputError):
            survey.skip(piece.source, result)
        elif result is None:
            unchecked.append(piece.id)
        elif result:
            flagged.append(Flagged(piece.id, piece.split, result))
    return flagged, unchecked


def _check(piece: LabelledPiece) -> tuple[Finding, ...] | InputError | None:
    try:
        with remarks.collecting():  # A build reports what a reader says of the audio.
            samples = piece.source.read_audio()
    except InputError as error:
        return error
    return (
        None
        if samples is None
        else check_labels(
            piece.read_notes(), samples, bool(read_instruments(piece.source.labelled))
        )
    )
