"""Times the note scores of ten minutes of piano, beside mir_eval called directly."""

import numpy as np

import mt3_events as me
from benchmarks import timing
from mt3_events.metrics import score_notes
from mt3_events.metrics.errors.kinds import judge
from mt3_events.metrics.errors.tally import ErrorTally
from tests.support.disguises import joined
from tests.support.scoring import direct, perturbed


def compare(folder):
    piece = joined(*map(me.read_midi, sorted(folder.rglob("*.mid"))[:8]))
    reference = piece[(piece.start < 600) & (piece.end > piece.start)]
    estimate = perturbed(reference)
    theirs, ours = direct(reference, estimate), score_notes(reference, estimate)
    timing.require(np.allclose([ours[name] for name in theirs], list(theirs.values())), "scores")
    timing.compare(
        f"All {len(ours)} scores of {len(reference):,} piano notes, against 12 from mir_eval",
        lambda: bool(direct(reference, estimate)),
        lambda: bool(score_notes(reference, estimate)),
        **{"The same with the kinds of error": lambda: with_errors(reference, estimate)},
    )


def with_errors(reference, estimate):
    tally = ErrorTally(segment_seconds=2.048)
    tally.add("piece", judge(reference, estimate))
    return bool(score_notes(reference, estimate) | tally.to_json())
