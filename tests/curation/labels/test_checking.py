import functools
import json

import numpy as np
import pytest
import soxr

import mt3_events as me
from mt3_events.audio.rendering import draws, renderer
from mt3_events.audio.rendering.soundfonts import find_soundfonts
from mt3_events.corpora import synthetic
from mt3_events.curation.labels.checking import check_labels
from mt3_events.curation.labels.findings import Finding, corrected_audio, corrected_notes
from tests.support.soundfonts import SOUNDFONT, needs_fluidsynth


@functools.cache
def piece(seed=0, bars=10):
    notes = synthetic.compose(seed, bars)
    notes = notes.replace(start=notes.start + 2, end=notes.end + 2)
    return notes, synthetic.synthesise(notes, 16000).astype(np.float32)


def moved(notes, late=0.0, slow=1.0, high=0):
    pitch = notes.pitch + high * ~notes.is_drum
    return notes.replace(start=notes.start * slow + late, end=notes.end * slow + late, pitch=pitch)


def amounts(notes, samples):
    return {finding.kind: finding.amount for finding in check_labels(notes, samples)}


def assert_restored(labels, samples, original):
    fixed = corrected_notes(labels, check_labels(labels, samples))
    assert fixed.pitch.tolist() == original.pitch.tolist()
    assert fixed.start == pytest.approx(original.start, abs=0.03)


@pytest.mark.parametrize("seed", range(3))
def test_right_labels_have_no_findings(seed):
    assert check_labels(*piece(seed)) == ()


@pytest.mark.parametrize("late", [-2, -0.06, 0.06, 0.4, 11])
def test_an_offset_is_the_seconds_that_labels_are_late(late):
    notes, samples = piece()
    samples = np.pad(samples, (0, 16000 * 10))
    assert amounts(moved(notes, late), samples) == {"offset": pytest.approx(late, abs=0.02)}


@pytest.mark.parametrize("slow", [0.9, 0.995, 1.005, 1.1])
def test_drift_is_the_ratio_of_the_labels_times_to_the_audios(slow):
    notes, samples = piece()
    assert amounts(moved(notes, slow=slow), samples) == {"drift": pytest.approx(slow, abs=0.001)}


@pytest.mark.parametrize("high", [-12, -7, -1, 1, 5, 11, 12, 24])
def test_a_transposition_is_the_semitones_that_labels_are_high(high):
    notes, samples = piece()
    assert amounts(moved(notes, high=high), samples) == {"transposed": high}


def test_three_faults_at_once_are_corrected():
    notes, samples = piece()
    assert_restored(moved(notes, late=0.7, slow=1.01, high=2), samples, notes)


def test_a_bass_that_is_an_octave_high_is_corrected_alone():
    notes, samples = piece()
    labels = notes.replace(pitch=notes.pitch + 12 * (notes.program == 33))
    assert [(f.amount, f.subject) for f in check_labels(labels, samples)] == [(12, "bass")]
    assert_restored(labels, samples, notes)


def test_audio_at_a_wrong_sample_rate_is_resampled_and_its_labels_stay():
    notes, samples = piece()
    fast = soxr.resample(samples, 48000, 44100)
    findings = check_labels(notes, fast)
    assert [(finding.kind, finding.subject) for finding in findings] == [("drift", "audio")]
    assert corrected_notes(notes, findings) == notes
    assert check_labels(notes, corrected_audio(fast, findings)) == ()


@pytest.mark.parametrize("cents", [-55, -30, 45])
def test_a_recording_that_is_out_of_tune_is_not_transposed(cents):
    notes, samples = piece()
    faster = 2 ** (cents / 1200)
    detuned = soxr.resample(samples, 16000 * faster, 16000)
    assert check_labels(moved(notes, slow=1 / faster), detuned) == ()


def test_other_music_noise_and_an_endless_tone_are_mismatches():
    notes, samples = piece()
    noise = np.random.default_rng(0).normal(0, 0.1, len(samples))
    tone = np.sin(np.arange(len(samples)) * 0.17)
    for audio in piece(1)[1], noise, tone:
        assert list(amounts(notes, audio.astype(np.float32))) == ["mismatch"]


def test_labels_that_fit_only_until_a_cut_are_a_mismatch():
    notes, samples = piece(2, bars=32)
    cut = np.delete(samples, slice(40 * 16000, int(41.37 * 16000)))
    assert 20 <= amounts(notes, cut)["mismatch"] <= 50


def test_drums_alone_are_placed_and_never_transposed():
    rng = np.random.default_rng(0)
    start, other = np.cumsum(rng.uniform(0.15, 0.5, (2, 60)), axis=1)
    hits = me.Notes(start, start + 0.1, np.full(60, 38), is_drum=True)
    samples = synthetic.synthesise(hits, 16000).astype(np.float32)
    assert amounts(hits, samples) == {}
    assert amounts(moved(hits, 0.3), samples) == {"offset": pytest.approx(0.3, abs=0.02)}
    assert list(amounts(hits.replace(start=other, end=other), samples)) == ["mismatch"]


def test_labels_over_silence_are_measured():
    notes, samples = piece()
    assert amounts(notes, samples * 0) == {"silent": pytest.approx(notes.duration - 2.25, abs=0.1)}
    gapped = np.where(np.abs(np.arange(len(samples)) / 16000 - 10) < 3, 0, samples)
    assert amounts(notes, gapped) == {"silent": pytest.approx(6, abs=0.5)}


def test_music_without_labels_is_measured_but_noise_is_not():
    notes, samples = piece()
    first_part = notes[notes.end < 12]
    missing = notes.duration - 12
    assert amounts(first_part, samples) == {"unlabelled": pytest.approx(missing, abs=1)}
    assert list(amounts(notes[:0], samples)) == ["unlabelled"]
    applause = np.random.default_rng(0).normal(0, samples.std(), 8 * 16000).astype(np.float32)
    assert amounts(notes, np.append(samples, applause)) == {}


def test_too_little_to_place_is_not_checked():
    notes, samples = piece()
    assert check_labels(moved(notes, high=3), samples[: 4 * 16000]) is None
    assert check_labels(notes[:0], samples * 0) is None


def test_notes_that_leave_the_audio_are_lost_and_others_start_with_it():
    notes = me.Notes([0.1, 0.48, 1], [0.2, 0.9, 2], [60, 61, 62])
    assert corrected_notes(notes, [Finding("offset", 0.5)]).start.tolist() == [0, 0.5]


def test_a_real_guitar(shared):
    folder = shared / "data/layouts/guitarset"
    samples = me.read_audio(folder / "audio_mono-mic/00_BN1-129-Eb_comp_mic.wav")
    jams = json.loads((folder / "annotation/00_BN1-129-Eb_comp.jams").read_text())
    strings = [part["data"] for part in jams["annotations"] if part["namespace"] == "note_midi"]
    rows = [(n["time"], n["time"] + n["duration"], round(n["value"])) for s in strings for n in s]
    notes = me.Notes(*np.transpose(rows))
    assert amounts(notes, samples) == {}
    assert amounts(moved(notes, 0.409), samples) == {"offset": pytest.approx(0.409, abs=0.03)}


def test_a_slakh_bass_is_published_an_octave_high(shared):
    track = shared / "data/layouts/slakh2100_flac_redux/train/Track00001"
    samples = me.read_audio(track / "stems/S03.flac")[: 60 * 16000]
    assert amounts(me.read_midi(track / "MIDI/S03.mid"), samples) == {"transposed": 12}


@pytest.mark.parametrize("seed", range(4))
def test_the_drums_of_a_band_are_not_moved_by_a_beat(seed):
    band = synthetic.compose(seed)
    assert (
        check_labels(band[band.is_drum], synthetic.synthesise(band, 16000), is_partial=True) == ()
    )


@needs_fluidsynth
def test_a_celestas_attack_is_no_transposition(shared):
    notes = me.read_midi(next((shared / "data/multitrack").rglob("d_e4m7.mid")))
    notes = notes[notes.start < 45]
    notes = notes.replace(end=notes.end.clip(0, 46))
    sounds = draws.fixed_sounds(notes.to_array(), find_soundfonts(SOUNDFONT))
    findings = check_labels(notes, renderer.render_piece(notes, sounds))
    assert "transposed" not in [finding.kind for finding in findings]
