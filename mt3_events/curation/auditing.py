"""Searches a corpus for copies and leaks, without building it."""

import dataclasses
import pathlib
from typing import Any

from mt3_events.base.workers import Workers
from mt3_events.corpora.build_options import BuildOptions
from mt3_events.corpora.listing_report import ListingReport
from mt3_events.curation import shared_music
from mt3_events.curation.shared_music import SharedMusic
from mt3_events.curation.survey import survey_folder


@dataclasses.dataclass(frozen=True)
class Audit:
    """How many pieces were compared, the pairs among them, and what was left out."""

    num_pieces: int
    shared: list[SharedMusic]
    report: ListingReport

    def to_json(self) -> dict[str, Any]:
        """Returns what `audit --json` prints."""
        return {
            "pieces": self.num_pieces,
            **shared_music.json_lists(self.shared),
            "skipped": self.report.skipped.to_json(),
        }


def audit(root: pathlib.Path, pipeline_options: Any = None, layout: str | None = None) -> Audit:
    """Compares the pieces that a build would find, and any labels that have no audio.

    Args:
        root: The corpus's folder, or a manifest's file.
        pipeline_options: Runs the search on Apache Beam, with these options.
        layout: As for a build. Without it, a plain folder's pieces are named by their paths.

    Returns:
        The audit. Where a corpus gives no splits, none are drawn, and every pair is a `copy`.
    """
    options = BuildOptions(layout=layout or "auto", sustain=False)
    with Workers(pipeline_options) as pool:
        survey = survey_folder(
            root, options, pool, labels_only=True, by_path=layout is None, save_notes=False
        )
        pieces = survey.labelled
        pairs = survey.pairs(pieces)
    report = survey.report
    for piece in pieces:
        report.warn_of_files(survey.root, piece.remarks.warnings)
    report.warnings += report.file_warnings()
    shared = shared_music.describe(pairs, pieces)
    shared = [item if item.a.id < item.b.id else item.swapped() for item in shared]
    shared.sort(key=lambda item: item.b.id)
    return Audit(len(pieces), shared_music.worst_first(shared), report)
