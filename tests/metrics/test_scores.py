import json
import tracemalloc

import mir_eval
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mt3_events as me
from mt3_events.metrics import frame_scores, mean_scores, score_notes
from mt3_events.metrics.note_matching import match
from tests.support.scoring import direct, perturbed
from tests.support.tokens import notes


@st.composite
def crowded(draw):
    """Notes near enough for one to have several matches, and for some to lie at the tolerance."""
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    size = draw(st.integers(1, 400))
    start = rng.integers(0, size * 3, size) / 100
    end = start + rng.integers(1, 40, size) / 100
    return me.Notes(start, end, rng.integers(60, 63, size), rng.integers(1, 128, size))


def assert_scores_equal_mir_evals(reference, estimate):
    expected = direct(reference, estimate)
    scores = score_notes(reference, estimate)
    assert {"Onset F1", "Onset + offset + velocity F1"} <= expected.keys()
    assert {name: scores[name] for name in expected} == pytest.approx(expected)


@settings(max_examples=30)
@given(crowded(), crowded())
def test_note_scores_equal_mir_evals(reference, estimate):
    assert_scores_equal_mir_evals(reference, estimate)


@given(crowded(), crowded())
def test_frame_counts_equal_those_of_piano_rolls(reference, estimate):
    ref, est = np.zeros((2, 128, 1000))
    for roll, piece in (ref, reference), (est, estimate):
        for start, end, pitch, velocity, *_ in piece.to_array():
            end = start + 0.05 if end - start < 0.05 else end
            roll[int(pitch), int(start * 62.5) : int(end * 62.5)] += velocity
    expected = ((ref > 30) & (est > 0)).sum(), (ref > 30).sum(), (est > 0).sum()
    assert frame_scores.count_frames(reference, estimate) == expected


@settings(max_examples=40)
@given(crowded(), crowded(), st.sampled_from([0.05, 0.2, 0.5]), st.booleans())
def test_the_very_pairs_are_mir_evals(reference, estimate, tolerance, offsets):
    arguments = []
    for piece in reference, estimate:
        arguments += [np.stack([piece.start, piece.end], 1), mir_eval.util.midi_to_hz(piece.pitch)]
    expected = mir_eval.transcription.match_notes(
        *arguments,
        onset_tolerance=tolerance,
        offset_ratio=0.2 if offsets else None,
        offset_min_tolerance=tolerance,
    )
    assert list(map(tuple, match(reference, estimate, offsets, tolerance))) == expected


def test_a_long_run_of_one_pitch_takes_little_memory():
    start = np.arange(1500) * 0.04
    piece = me.Notes(start, start + 0.04, 60)
    tracemalloc.start()
    scores = score_notes(piece, piece)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert scores["Onset + offset + velocity F1"] == scores["Onset + offset F1 (0.5)"] == 1
    assert peak < 4 * len(piece) ** 2  # Half of one table of all distances.


def test_a_chain_of_thousands_of_notes_gives_way():
    # Each estimate lies between two references. In this order each first takes the later one.
    start = np.arange(3000)[::-1] * 0.1
    reference = me.Notes(start, start + 1, 60)
    estimate = me.Notes(start + 0.05, start + 1, 60)[::-1]
    assert len(match(reference, estimate, offsets=False)) == 3000


def test_means_over_all_pieces_and_over_those_with_such_notes():
    band = notes((0, 1, 60), (0, 1, 36, 90, 0, True))
    means = mean_scores(score_notes(piece, piece) for piece in (band, band[:1], band[1:], band[:0]))
    for name in "Onset F1", "Frame Recall", "Drum onset F1 (full)", "Onset + offset F1 (0.1)":
        assert (means[name], means[f"{name} (where present)"]) == (0.5, 1)
    assert means["Onset + offset + program F1 (full)"] == 0.75
    assert {value for name, value in means.items() if "where present" in name} == {1}

    missed = mean_scores([score_notes(band[:1], band[:1]), score_notes(band[:1], band[1:])])
    assert missed["Onset F1 (where present)"] == 0.5
    assert "Drum onset F1 (full) (where present)" not in missed
    assert mean_scores([{"Invalid events": 1}, {"Invalid events": 3}]) == {"Invalid events": 2}


def test_programs_drums_and_instruments():
    reference = notes((0, 1, 60, 90, 0), (0, 1, 40, 90, 33), (0, 0, 36, 90, 8, True))
    estimate = notes((0, 1, 60, 90, 0), (0, 1, 40, 90, 32), (0, 0.5, 36, 90, 0, True))
    scores = score_notes(reference, estimate)
    assert scores["Onset + offset + program F1 (full)"] == pytest.approx(2 / 3)
    assert scores["Nondrum onset + offset + program F1 (full)"] == 0.5
    for name in "Onset + offset + program F1 (midi_class)", "bass/Frame F1", "drums/Onset F1":
        assert scores[name] == 1
    assert not {"guitar/Onset F1", "drums/Onset + offset F1"} & scores.keys()


@pytest.mark.parametrize("sizes", [(0, 0), (0, 1), (1, 0)])
def test_no_notes_score_zero(sizes):
    assert set(score_notes(*(notes((0, 1, 60))[:size] for size in sizes)).values()) == {0}


@pytest.mark.parametrize("case", range(10))
def test_mir_evals_own_cases(shared, case):
    def read(path):
        start, end, pitch, *velocity = np.loadtxt(path).T
        pitch = pitch if velocity else np.rint(mir_eval.util.hz_to_midi(pitch))
        return me.Notes(start, end, pitch, *velocity)

    est, output, ref = sorted(shared.glob(f"data/mir_eval/transcription/*{case}.*"))
    scores = score_notes(read(ref), read(est))
    expected = json.loads(output.read_text())
    assert scores["Onset F1"] == pytest.approx(expected["F-measure_no_offset"])
    assert scores["Onset + offset F1"] == pytest.approx(expected["F-measure"])

    # The recorded scores of these took MIDI pitches for hertz, so mir_eval is run again.
    est, _, ref = sorted(shared.glob(f"data/mir_eval/transcription_velocity/*{case}.*"))
    assert_scores_equal_mir_evals(read(ref), read(est))


def test_scores_equal_the_peers(shared, peer, monkeypatch):
    import note_seq
    from mt3 import metrics, note_sequences

    def sequence(piece):
        result = note_seq.NoteSequence(ticks_per_quarter=220)
        for start, end, *fields, _ in piece.to_array():
            named = dict(
                zip(("pitch", "velocity", "program", "is_drum"), map(int, fields), strict=True)
            )
            result.notes.add(start_time=start, end_time=end, **named)
        note_sequences.assign_instruments(result)
        return result

    piece = me.read_midi(shared / "data/multitrack/openmsx/no_work_song_redfarn.mid")
    piece = piece[(piece.start < 40) & (piece.end > piece.start)]
    reference = piece.replace(program=piece.program // 8 * 8 * ~piece.is_drum)
    estimate = perturbed(reference)
    joined = {"est_ns": sequence(estimate), "est_invalid_events": 0, "est_dropped_events": 0}
    # Its decoder and its pictures are not under test.
    monkeypatch.setattr(metrics.metrics_utils, "event_predictions_to_ns", lambda *_, **__: joined)
    for name in "audio_summaries", "transcription_summaries", "prettymidi_pianoroll":
        monkeypatch.setattr(metrics.summaries, name, lambda *_, **__: {})
    tracks = [note_sequences.TrackSpec("bass", 32), note_sequences.TrackSpec("drums", 0, True)]
    targets = [{"unique_id": 0, "ref_ns": sequence(reference)}]
    theirs = metrics.transcription_metrics(targets, targets, None, None, False, True, tracks)
    theirs = {k: v for k, v in theirs.items() if "hist" not in k and "events" not in k}
    ours = score_notes(reference, estimate)
    assert len(theirs) == 84
    assert {name: ours[name] for name in theirs} == pytest.approx(theirs)


def test_drums_of_one_class_match():
    start = np.arange(5.0)
    reference = me.Notes(start, start, [35, 38, 42, 49, 54], is_drum=True)
    scores = score_notes(reference, reference.replace(pitch=[36, 38, 46, 45, 56]))
    assert scores["Drum onset F1 (full)"] == pytest.approx(1 / 5)
    assert scores["Drum class onset F1"] == pytest.approx(3 / 5)
