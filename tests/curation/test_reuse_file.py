import collections

import numpy as np
import pytest
from etils import epath

from mt3_events.base.remarks import Remarks
from mt3_events.curation.adding.reuse_file import LabelEntry, PieceEntry, ReuseFile
from mt3_events.curation.compositions.run_samples import sample_runs
from mt3_events.curation.copies.chord_tokens import tokenize_chords
from mt3_events.curation.labels.findings import Finding, Picture
from mt3_events.curation.loaded_piece import LoadedPiece
from tests.support.disguises import tune

REMARKS = Remarks([("a.mid", "odd")], collections.Counter(bent_notes=3))


def through_file(folder, notes, loaded=None):
    labels = LabelEntry(tokenize_chords(notes), sample_runs(notes), REMARKS)
    entry = PieceEntry("key", "train", "", labels, loaded)
    ReuseFile({"a": entry}).write(epath.Path(folder))
    file = ReuseFile.read(epath.Path(folder))
    return file.pieces["a"]


@pytest.mark.parametrize("num_notes", [0, 5, 80])
def test_chord_tokens_keep_their_values_shapes_and_types(tmp_path, num_notes):
    before = tokenize_chords(tune(0, num_notes))
    after = through_file(tmp_path, tune(0, num_notes)).labels.sketch
    for name in ("tokens", "starts", "weights", "timing", "tracks"):
        one, other = getattr(before, name), getattr(after, name)
        assert (one.dtype, one.shape, one.tolist()) == (other.dtype, other.shape, other.tolist())
    assert (after.totals, after.seconds) == (before.totals, before.seconds)
    assert (after.plain is not None) == (num_notes == 5)
    if after.plain:
        assert after.plain.onsets.tolist() == before.plain.onsets.tolist()


def test_remarks_keep_their_tuples_and_their_counter(tmp_path):
    after = through_file(tmp_path, tune(0, 5)).labels.remarks
    assert after == REMARKS
    assert after.counts["other"] == 0


def test_a_piece_keeps_its_findings_but_not_its_sound(tmp_path):
    findings = (
        Finding("offset", np.float32(0.25), picture=Picture(1.0, "jpeg", "M0", "")),
        Finding("transposed", np.int64(12)),
    )
    piece = LoadedPiece(
        id="a",
        split="train",
        num_samples=9,
        audio_scale=0.5,
        audio=np.ones(9, np.int16),
        digest="",
        num_notes_cut=0,
        label_seconds=1.0,
        num_notes_bent=0,
        warnings=[],
        findings=findings,
    )
    after = through_file(tmp_path, tune(0, 5), piece).loaded
    assert after.findings == findings
    assert type(after.findings[1].amount) is int
    assert (after.num_samples, len(after.audio)) == (9, 0)
