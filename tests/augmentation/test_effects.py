import pickle

import numpy as np
import pytest
import soundfile

import mt3_events as me
from mt3_events import augmentation as aug
from mt3_events.augmentation import sound_folders
from mt3_events.augmentation.step_lists import steps_of
from tests.support.windows import WINDOW, Piece, changed, decibels, frequency, sine

EFFECTS = [
    *(aug.Reverb, aug.Noise, aug.Equaliser, aug.BandLimit),
    *(aug.Detune, aug.Clipping, aug.TimeStretch, aug.Level),
]
IMPULSE = np.eye(1, WINDOW)[0]


def stated(example, word):
    """Returns the number that is this word of the example's change."""
    return float(example.changes[0].split()[word])


@pytest.mark.parametrize("effect", EFFECTS)
def test_the_seed_fixes_the_result_also_in_another_process(effect):
    first = changed(effect(), sine(440), 1).audio
    assert first.dtype == np.float32
    assert np.array_equal(first, changed(pickle.loads(pickle.dumps(effect())), sine(440), 1).audio)
    assert not np.array_equal(first, changed(effect(), sine(440), 2).audio)


@pytest.mark.parametrize("effect", EFFECTS)
@pytest.mark.parametrize("samples", [np.zeros(WINDOW), np.ones(1), sine(440, 700)], ids=len)
def test_silent_and_short_windows(effect, samples):
    for seed in range(5):
        audio = changed(effect(), samples, seed).audio
        assert len(audio) > 0.8 * len(samples)
        assert np.abs(audio).max() < (50 if samples.any() else 0.01)


@pytest.mark.parametrize(
    "step", [aug.Clipping(probability=0.25), aug.PitchShift(1, probability=0.25)]
)
def test_the_probability(step):
    results = [changed(step, sine(440, 99), seed) for seed in range(400)]
    assert 75 < sum(bool(result.changes) for result in results) < 125


def test_a_users_room_equals_a_plain_convolution_from_its_direct_sound(tmp_path):
    rng = np.random.default_rng(0)
    response = rng.normal(0, 0.01, 3000)
    response[:500] = 0
    response[500] = 0.4
    response[900] = 0.8  # An echo that is louder than the direct sound.
    soundfile.write(tmp_path / "hall.wav", response, 16000, "FLOAT")
    (tmp_path / "README.txt").write_text("Rooms")
    samples = rng.normal(0, 0.1, 5000)
    result = changed(aug.Reverb(tmp_path), samples)
    expected = np.convolve(samples, response[492:] / np.linalg.norm(response))[:5000]
    np.testing.assert_allclose(result.audio, expected, atol=1e-5)
    assert result.changes == ("reverberation of hall.wav",)


def test_a_made_room_dies_away_in_the_time_that_it_states():
    for seed in range(10):
        result = changed(aug.Reverb(), IMPULSE, seed)
        tenth = round(stated(result, 5) * 1600)
        fall = decibels(result.audio[3 * tenth : 4 * tenth])
        fall -= decibels(result.audio[6 * tenth : 7 * tenth])
        assert 14 < fall < 27  # 18 dB, and more for the treble.


@pytest.mark.parametrize("noise_seconds", [None, 0.3, 5])
def test_noise_has_the_level_that_is_asked_for(noise_seconds, tmp_path):
    if noise_seconds:
        soundfile.write(tmp_path / "hum.flac", sine(50, int(noise_seconds * 16000)), 16000)
    noise = aug.Noise(tmp_path if noise_seconds else None, 30, 30)
    added = changed(noise, sine(440)).audio - sine(440)
    assert decibels(sine(440)) - decibels(added) == pytest.approx(30, abs=0.01)
    assert decibels(changed(noise, np.zeros(WINDOW)).audio) == pytest.approx(-75, abs=0.01)
    if noise_seconds:
        assert frequency(added) == pytest.approx(50, abs=1)


def test_one_band_has_the_gain_that_it_states():
    for seed in range(10):
        result = changed(aug.Equaliser(20, num_bands=1), IMPULSE, seed)
        gains = 20 * np.log10(np.abs(np.fft.rfft(result.audio, 16000)))
        assert gains[int(stated(result, 5))] == pytest.approx(stated(result, 2), abs=0.6)
        assert gains[[0, -1]] == pytest.approx(0, abs=0.1)


def test_a_band_is_3_db_down_at_its_stated_edges():
    for seed in range(10):
        result = changed(aug.BandLimit(), IMPULSE, seed)
        gains = 20 * np.log10(np.abs(np.fft.rfft(result.audio, 16000)) + 1e-9)
        edges = [int(stated(result, 2)), int(stated(result, 4))]
        assert gains[[*edges, 1200]] == pytest.approx([-3, -3, 0], abs=0.1)


def test_detuning_and_stretching_a_held_note():
    example = Piece(sine(440, 3 * WINDOW), me.Notes([0], [1.5], [69])).read()
    ends = []
    for seed in range(10):
        detuned = aug.Detune(49)(example, np.random.default_rng(seed))
        cents = 1200 * np.log2(frequency(detuned.audio) / 440)
        assert cents == pytest.approx(stated(detuned, 2), abs=0.6)
        assert detuned.notes.pitch.tolist() == [69]

        shifted = aug.PitchShift(4, max_cents=49)(example, np.random.default_rng(seed))
        pitch = 69 + 12 * np.log2(frequency(shifted.audio) / 440)
        assert pitch == pytest.approx(shifted.notes.pitch[0] + stated(shifted, 6) / 100, abs=0.006)

        stretched = aug.TimeStretch(1.3)(example, np.random.default_rng(seed))
        assert frequency(stretched.audio) == pytest.approx(440, abs=0.5)
        # A splice out of phase would make the tone dip.
        peaks = np.abs(stretched.audio[:WINDOW]).reshape(-1, 64).max(axis=1)
        assert peaks.min() > 0.095
        assert stretched.notes.end[0] == pytest.approx(1.5 / stated(stretched, 3), abs=0.04)
        ends.append(stretched.notes.end[0])
    assert min(ends) < 1.35
    assert max(ends) > 1.65


def test_clipping_and_level():
    clipped = changed(aug.Clipping(), sine(440))
    limit = 0.1 * 10 ** (-stated(clipped, 1) / 20)
    np.testing.assert_allclose(clipped.audio, sine(440).clip(-limit, limit), atol=1e-3)
    assert decibels(changed(aug.Level(-12, -12), sine(440)).audio) == pytest.approx(-12, abs=0.01)
    faint = sine(440) / 1000
    assert decibels(changed(aug.Level(), faint).audio) == pytest.approx(decibels(faint) + 30)


def test_a_preset_plays_each_window_and_records_the_mix():
    def kinds(*options):
        return [type(step).__name__ for step in steps_of(*options)]

    alone = kinds("recording", None)
    assert kinds(aug.Augmentation(preset="recording"), None) == alone
    assert kinds("recording", 4) == [*alone[:2], "Mix", *alone[2:]]
    listed = [aug.StemSubset(1), aug.Gain(3), "recording"]
    assert kinds(listed, None) == ["StemSubset", "PitchShift", "Gain", *alone[1:]]
    with_own_shift = (aug.PitchShift(1), *steps_of("recording", None)[1:])
    assert steps_of([aug.PitchShift(1), "recording"], None) == with_own_shift
    settings = aug.Augmentation(pitch_shift=1, preset="recording")
    assert steps_of(settings, None) == (aug.PitchShift(1, max_cents=25), *with_own_shift[1:])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: steps_of("record", None), "No augmentation preset is named 'record'; use rec"),
        (lambda: aug.Noise(probability=90), "Noise's probability is 90; use 0 to 1"),
        (lambda: aug.Noise(min_snr_db=40, max_snr_db=30), "min_snr_db is above max_snr_db"),
        (lambda: aug.Detune(50), "max_cents"),
        (lambda: aug.TimeStretch(0.9), "max_ratio"),
        (lambda: aug.Clipping(float("nan")), "max_db"),
        (lambda: aug.Reverb("absent"), "absent does not exist"),
        (lambda: aug.Reverb(0.5), "0.5 is no folder"),
    ],
)
def test_bad_settings(make, message):
    with pytest.raises(me.InputError, match=message):
        make()


def test_bad_folders(tmp_path, monkeypatch):
    with pytest.raises(me.InputError, match="holds no audio files"):
        aug.Noise(tmp_path)
    soundfile.write(tmp_path / "a.wav", np.zeros(16000), 16000)
    with pytest.raises(me.InputError, match=r"a\.wav is silent"):
        aug.Noise(tmp_path)
    monkeypatch.setattr(sound_folders, "MAX_HOURS", 1e-4)
    with pytest.raises(me.InputError, match="hours of audio"):
        aug.Noise(tmp_path)
    (tmp_path / "a.wav").write_text("No audio")
    with pytest.raises(me.InputError, match=r"a\.wav"):
        aug.Reverb(tmp_path)
