"""Scores files of notes, and lays scores out as a table."""

import pathlib
import re
from collections.abc import Mapping

from mt3_events.base.errors import InputError
from mt3_events.base.name_pairs import pair_names
from mt3_events.base.progress import bar
from mt3_events.corpora.layouts import plain_folder
from mt3_events.curation.report import Report
from mt3_events.metrics.scores import Scores, mean_scores, score_notes
from mt3_events.notes.columns import Notes
from mt3_events.notes.midi.reader import read_midi
from mt3_events.notes.note_tables import TABLE_SUFFIXES, read_note_table

_KIND = re.compile(r" (precision|recall|F1)\b", re.IGNORECASE)
_FOOTNOTE = "A piece without pitched notes, or without drums, scores 0 in the rows that need them."
_Pair = tuple[pathlib.Path, pathlib.Path | None]


def score_files(
    reference: pathlib.Path, estimate: pathlib.Path, sustain: bool
) -> tuple[Scores, list[str]]:
    """Takes two files or two folders. Returns the mean scores of the pieces, and warnings."""
    pairs: list[_Pair] = [(reference, estimate)]
    warnings: list[str] = []
    if reference.is_dir() or estimate.is_dir():
        pairs, warnings = _pair_up(reference, estimate)
    pieces = [
        score_notes(_read(ref, sustain), _read(est, sustain) if est else Notes([], [], []))
        for ref, est in bar("Scoring", "piece", pairs)
    ]
    return mean_scores(pieces), warnings


def table(scores: Mapping[str, float]) -> str:
    rows: dict[str, list[float]] = {}
    for name, value in scores.items():
        rows.setdefault(_KIND.sub("", name), []).append(value)
    width = max(map(len, rows))
    lines = [f"{'':<{width}}{'precision':>11}{'recall':>11}{'F1':>11}"]
    lines += [name.ljust(width) + "".join(f"{v:>11.4f}" for v in row) for name, row in rows.items()]
    return "\n".join([*lines, _FOOTNOTE])


def _read(path: pathlib.Path, sustain: bool) -> Notes:
    is_table = path.suffix.lower() in TABLE_SUFFIXES
    return read_note_table(path) if is_table else read_midi(path, sustain)


def _pair_up(reference: pathlib.Path, estimate: pathlib.Path) -> tuple[list[_Pair], list[str]]:
    report = Report()
    ref, est = (
        {source.id: source.labels for source in plain_folder.find_labels(root, report)}
        for root in (reference, estimate)
    )
    partner = pair_names(ref, est, by_split=False)
    if not partner:
        raise InputError(f"No MIDI file in {estimate} is named like one in {reference}")
    unused = sorted(est.keys() - set(partner.values()))
    warnings = [f"{ref[name]} has no estimate, and scores 0" for name in ref if name not in partner]
    warnings += [f"{est[name]} has no reference, and is not scored" for name in unused]
    pairs: list[_Pair] = [(ref[n], est[partner[n]] if n in partner else None) for n in ref]
    return pairs, warnings + report.skipped.lines()
