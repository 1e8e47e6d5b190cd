"""Searches a corpus for copies and leaks, without its audio."""

import dataclasses
import pathlib
from typing import Any

from mt3_events.base.folders import list_files
from mt3_events.base.workers import Workers
from mt3_events.corpora import layouts
from mt3_events.corpora.build_options import BuildOptions
from mt3_events.corpora.layouts import plain_folder
from mt3_events.curation import comparison, report_page, splitting
from mt3_events.curation.copies import Matches
from mt3_events.curation.report import Report
from mt3_events.notes.midi.reader import MIDI_SUFFIXES


@dataclasses.dataclass(frozen=True)
class Audit:
    pieces: int
    found: list[report_page.Overlap]
    skipped: list[dict[str, Any]]

    def to_dict(self) -> dict[str, Any]:
        return {"pieces": self.pieces, **report_page.to_lists(self.found), "skipped": self.skipped}


def audit(root: pathlib.Path, pipeline_options: Any = None, layout: str | None = None) -> Audit:
    report = Report()
    if not layout and not any(
        f.suffix.lower() in MIDI_SUFFIXES for f in list_files(root, Report().skipped)
    ):
        layout = "auto"
    if layout:
        sources = layouts.list_pieces(root, BuildOptions(layout), report)[0]
    else:
        sources = plain_folder.find_labels(root, report)
    with Workers(pipeline_options) as pool:
        read = comparison.read_sketches(sources, pool, lambda s, e: report.skip_piece(root, s, e))
        matches = Matches([sketch for _, sketch in read], pool)
    sources = [source for source, _ in read]
    pairs = matches.pairs(splitting.numbers(sources))
    return Audit(len(sources), comparison.describe(pairs, sources), report.skipped.to_json())
