import itertools
import json

import numpy as np
import pytest
import seqio
import soundfile
import soxr
from hypothesis import given
from hypothesis import strategies as st

import mt3_events as me
from mt3_events import sampling, tasks
from mt3_events.cli.main import main
from mt3_events.corpora import synthetic
from mt3_events.curation.aligning import chords, passages, path
from mt3_events.curation.labels.checking import check_labels
from mt3_events.metrics import score_notes
from mt3_events.stored.piece_index import stored_pieces
from tests.pipeline.test_open_targets import scores_of
from tests.support import building


def chromatic(seed, seconds=32):
    """A score of three voices that never repeats itself, with a chord every quarter of a second."""
    rng = np.random.default_rng(seed)
    parts = []
    for track, (lowest, beats) in enumerate([(40, 4), (55, 2), (70, 1)]):
        start = np.arange(0, seconds, beats / 4)
        pitch = lowest + rng.integers(0, 12, len(start))
        parts.append(me.Notes(start, start + beats / 4, pitch, program=8 * track, track=track))
    return me.Notes.from_array(np.concatenate([part.to_array() for part in parts])).sorted()


def joined(score, *sections):
    tables, now = [], 0
    for first, stop in sections:
        table = score[(score.start >= first) & (score.start < stop)].to_array()
        table[:, :2] += now - first
        tables.append(table)
        now += stop - first
    return me.Notes.from_array(np.concatenate(tables))


def performed(score, slower=1.2, delay=0.5):
    """With rubato, a fermata, and chords whose notes are not struck together."""

    def warped(time):
        return delay + slower * (time + 0.4 * np.sin(time / 1.5)) + 2 * (time > 9.9)

    early = np.random.default_rng(0).normal(0, 0.012, len(score))
    return score.replace(start=warped(score.start) + early, end=warped(score.end) - 0.03)


def sound_of(notes):
    return synthetic.synthesise(notes, 16000).astype(np.float32)


def f1(truth, estimate, name="Onset F1"):
    return score_notes(truth, estimate)[name]


def clapping(seconds):
    return np.random.default_rng(0).normal(0, 0.05, seconds * 16000).astype(np.float32)


SCORE = chromatic(0)


@pytest.mark.parametrize("slower", [0.6, 1.2, 2.2])
def test_rubato_at_any_tempo(slower):
    truth = performed(SCORE, slower)
    aligned = me.align(sound_of(truth), SCORE)
    assert f1(truth, aligned.notes) > 0.95
    assert f1(truth, aligned.notes, "Onset + offset F1") > 0.85
    assert set(zip(aligned.notes.program, aligned.notes.track, strict=True)) == {
        (0, 0),
        (8, 1),
        (16, 2),
    }
    assert (aligned.semitones, len(aligned.unplayed)) == (0, 0)


@pytest.mark.parametrize(
    ("sections", "unplayed"),
    [
        ([(0, 16), (0, 32)], []),
        ([(0, 8), (20, 32)], [[8, 19.75]]),
        ([(12, 26)], [[0, 11.75], [26, 31.75]]),
    ],
    ids=["repeat", "cut", "part"],
)
def test_jumps(sections, unplayed):
    truth = performed(joined(SCORE, *sections))
    aligned = me.align(sound_of(truth), SCORE)
    assert f1(truth, aligned.notes) > 0.93
    np.testing.assert_allclose(aligned.unplayed, np.reshape(unplayed, (-1, 2)), atol=0.6)


def test_a_repeat_that_is_skipped():
    truth = performed(SCORE)
    assert f1(truth, me.align(sound_of(truth), joined(SCORE, (0, 16), (0, 32))).notes) > 0.95


@pytest.mark.parametrize(("semitones", "cents"), [(-1, 20), (3, -35), (7, 0), (-8, 0), (12, 0)])
def test_another_key_and_tuning(semitones, cents):
    truth = performed(SCORE)
    truth = truth.replace(pitch=truth.pitch + semitones)
    speed = 2 ** (cents / 1200)
    aligned = me.align(soxr.resample(sound_of(truth), 16000 * speed, 16000), SCORE)
    assert (aligned.semitones, aligned.cents) == (semitones, pytest.approx(cents, abs=6))
    assert f1(truth.replace(start=truth.start / speed, end=truth.end / speed), aligned.notes) > 0.9


def test_each_note_of_a_chord_gets_its_own_onset():
    truth = performed(SCORE)
    truth = truth.replace(start=truth.start + 0.04 * (truth.track - 1))
    notes = me.align(sound_of(truth), SCORE).notes
    bass, top = (notes.start[notes.track == track] for track in (0, 2))
    assert np.median(top[::4] - bass) > 0.03


def with_a_cadenza(score):
    """Applause, half the score, 10 s of other music, the other half, and applause."""
    one, other = (performed(joined(score, half)) for half in [(0, 16), (16, 32)])
    parts = [clapping(5), sound_of(one), sound_of(chromatic(99, 10)), sound_of(other), clapping(6)]
    return np.concatenate(parts), np.cumsum([0, *map(len, parts)]) / 16000


def test_what_is_not_in_the_score_is_left_out():
    samples, edges = with_a_cadenza(SCORE)
    aligned = me.align(samples, SCORE)
    np.testing.assert_allclose(aligned.unaligned, edges.reshape(3, 2), atol=1.3)
    assert len(aligned.notes) > 0.97 * len(SCORE)


def test_a_doubtful_passage_beside_other_music_is_left_out():
    found = passages.doubted_beside_other_music([0.7, 0.7, 0.05, 0.95, 0.3, 0.7])
    assert (found >= passages.LEAST_CONFIDENCE).tolist() == [True, False, False, True, False, True]


def test_bad_pairs_are_refused():
    samples = sound_of(performed(SCORE))
    for audio, score, cause in [
        (samples, chromatic(1), "of other music"),
        (0 * samples, SCORE, "of other music"),
        (samples, SCORE.replace(is_drum=True), "pitched onsets"),
        (samples, SCORE.replace(end=SCORE.end + 7200), "two hours"),
        (samples.reshape(-1, 1), SCORE, "shape"),
    ]:
        with pytest.raises(me.InputError, match=cause):
            me.align(audio, score)


def test_events_follow_the_notes():
    truth = performed(SCORE)
    beats = me.Events(np.arange(32), "beat", np.arange(32))
    events = me.align(sound_of(truth), SCORE.replace(events=beats)).notes.events
    np.testing.assert_allclose(events.time, truth.start[truth.track == 0], atol=0.07)


@given(st.integers(0, 2**32), st.integers(1, 4))
def test_the_chords_frames_are_the_best_of_all(seed, num_chords):
    rng = np.random.default_rng(seed)
    gains = rng.normal(0, 4, (num_chords, 4))
    firsts = np.cumsum(rng.integers(0, 5, num_chords))
    due = rng.uniform(0, 6, num_chords - 1)

    def total(choices):
        gaps = np.diff(firsts + choices)
        costs = 3 * np.log1p((np.log((gaps.clip(0) + 2) / (due + 2)) / 0.3) ** 2)
        return gains[range(num_chords), choices].sum() - costs.sum() - 1e9 * (gaps < 0).any()

    best = max(map(total, map(np.array, itertools.product(range(4), repeat=num_chords))))
    assert total(chords._best_choices(gains, firsts, due)) == pytest.approx(best)


def test_the_path_jumps_and_leaves_the_score():
    score = np.eye(41, dtype=np.float32)
    audio = score[np.r_[0:10, 3:15, [40] * 9, 30:40]]
    runs, _ = path.best_path(audio, score[:40], frame_rate=2)
    assert [(first, frames.tolist()) for first, frames in runs] == [
        (0, [*range(10)]),
        (10, [*range(3, 15)]),
        (31, [*range(30, 40)]),
    ]


def write_pair(stem, samples, score):
    stem.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(f"{stem}.wav", samples, 16000)
    me.write_midi(score, f"{stem}.mid")


def test_the_command(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    truth = performed(SCORE)
    write_pair(tmp_path / "a", sound_of(truth), SCORE)
    command = ["align", "a.wav", "a.mid", "--out"]
    assert main([*command, "b.mid", "--json", "--picture", "p.png"]) == 0
    assert min(each["confidence"] for each in json.loads(capsys.readouterr().out)["passages"]) > 0.5
    assert f1(truth, me.read_midi("b.mid")) > 0.95
    assert (tmp_path / "p.png").stat().st_size > 10_000
    assert main([*command, "b.mid"]) == main([*command, "a.mid", "--overwrite"]) == 1
    assert main([*command, "b.mid", "--overwrite"]) == 0
    assert "Score not placed: none" in capsys.readouterr().out


def test_a_build_masks_marks_and_skips(tmp_path):
    samples, edges = with_a_cadenza(SCORE)
    write_pair(tmp_path / "in/train/a", samples, SCORE)
    write_pair(tmp_path / "in/train/wrong", sound_of(performed(chromatic(5))), chromatic(6))
    write_pair(tmp_path / "in/test/b", sound_of(performed(chromatic(2, 12))), chromatic(2, 12))
    dataset = building.build(tmp_path / "in", tmp_path, align=True)
    report = dataset.report()
    assert "of other music" in str(report.skipped[0])
    assert "could not be aligned" in report.masked[0]["reason"]
    assert (dataset.folder / "report.html").read_text().count('class="passages"') == 2
    for example in map(sampling.Examples("mine_notes_vb1_train", tmp_path).example, range(60)):
        middle = example.start + len(example.audio) / 32000
        assert edges[1] < middle < edges[2] or edges[3] < middle < edges[4]

    tasks.register("mine", tmp_path)
    assert scores_of(seqio.get_mixture_or_task("mine_notes_ties_vb1_test"))["Pieces aligned"] == 1
    write_pair(tmp_path / "in/test/c", sound_of(performed(chromatic(3, 12))), chromatic(3, 12))
    again = building.build(tmp_path / "in", tmp_path, align=True).report()
    assert [each for each in again.aligned if each["piece"] != "test/c"] == report.aligned


def test_a_leak_is_masked_where_it_is_played(tmp_path):
    score = chromatic(0, 60)
    write_pair(tmp_path / "in/train/a", sound_of(performed(score, slower=1.8)), score)
    quotation = np.vstack([joined(score, (30, 44)).to_array(), chromatic(7, 70).to_array()[110:]])
    test = me.Notes.from_array(quotation)
    write_pair(tmp_path / "in/test/b", sound_of(test), test)
    rows = "audio,labels,align\ntrain/a.wav,train/a.mid,Yes\ntest/b.wav,test/b.mid,"
    (tmp_path / "in/manifest.csv").write_text(rows)
    dataset = building.build(tmp_path / "in", tmp_path, dedup="leaks")
    assert dataset.aligned_pieces() == {"train/a"}
    (masked,) = dataset.report().masked
    assert any(50 < first <= 57.2 and 80.5 <= stop < 88 for first, stop in masked["spans"])
    assert main(["score", str(tmp_path / "in"), str(tmp_path / "in")]) == 1


def test_wandering_labels_are_found_and_aligned(tmp_path):
    truth = performed(SCORE)
    samples = sound_of(truth)
    moves = 0.15 * np.sin(truth.start * 1.1)
    crude = truth.replace(start=truth.start + moves, end=truth.end + moves)
    assert f1(truth, crude) < 0.5
    assert check_labels(truth, samples) == ()
    assert [finding.kind for finding in check_labels(crude, samples)] == ["wander"]

    write_pair(tmp_path / "in/train/a", samples, crude)
    dataset = building.build(tmp_path / "in", tmp_path, labels="fix")
    assert dataset.report().labels[0]["action"] == "corrected"
    (piece,) = stored_pieces(dataset)
    assert f1(truth, piece.read_notes(True)) > 0.95
