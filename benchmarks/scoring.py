"""Times the note scores of ten minutes of piano, beside mir_eval called directly."""

import numpy as np

import mt3_events as me
from benchmarks import timing
from mt3_events.metrics import score_notes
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
    )
