"""Under every augmentation, each attack is heard within a frame of its label, and no other is."""

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

import mt3_events as me
from mt3_events import augmentation, sampling
from mt3_events.tokens.decoder import join_middle
from tests.support import building
from tests.support.tokens import CODEC
from tests.support.windows import WINDOW, Piece

FRAME = 128
STEPS = [
    augmentation.Reverb(max_decay_seconds=0.4),
    augmentation.Noise(min_snr_db=20),
    augmentation.Equaliser(max_db=20),
    augmentation.BandLimit(),
    augmentation.Detune(49),
    augmentation.Clipping(),
    augmentation.TimeStretch(1.5),
    augmentation.Level(),
    augmentation.PitchShift(4, max_cents=49),
]


def plucks(seed, seconds=6, least_gap=0.3):
    """Returns short tones at random times, with their notes."""
    rng = np.random.default_rng(seed)
    start = np.cumsum(rng.uniform(least_gap, least_gap + 0.2, int(seconds / least_gap)))
    start = start[start < seconds - 0.2]
    samples = np.zeros(seconds * 16000)
    time = np.arange(1600) / 16000
    for second in start:
        first = round(second * 16000)
        samples[first : first + 1600] += 0.5 * np.cos(2 * np.pi * 880 * time) * np.exp(-time / 0.01)
    return samples, me.Notes(start, start + 0.1, 81)


def attacks(audio, quiet_samples=3200):
    """Returns the samples at which the sound first gets loud after a pause."""
    loud = np.flatnonzero(np.abs(audio) > 0.15 * np.abs(audio).max())
    return loud[np.diff(loud, prepend=-quiet_samples) >= quiet_samples]


def assert_aligned(audio, onset_seconds, tolerance=FRAME, quiet_samples=3200):
    """The window's edges are left out, since they may cut a tone."""
    heard = attacks(audio, quiet_samples)
    labelled = onset_seconds * 16000
    assert len(heard) >= 2
    for these, those in (heard, labelled), (labelled, heard):
        for place in these[(these > 2 * quiet_samples) & (these < len(audio) - 400)]:
            assert np.abs(those - place).min() <= tolerance


@pytest.mark.parametrize("step", STEPS, ids=lambda step: type(step).__name__)
@settings(max_examples=25)
@given(st.integers(0, 2**32), st.integers(0, 2 * 16000))
def test_each_effect(step, seed, first_sample):
    example = Piece(*plucks(seed), first_sample).read()
    result = step(example, np.random.default_rng(seed))
    assert len(result.changes) == 1
    assert not np.array_equal(result.audio, example.audio)
    assert len(result.audio) > 0.99 * WINDOW
    assert_aligned(result.audio, result.notes.start - result.start, quiet_samples=2000)


@given(st.integers(0, 2**32))
def test_a_stretch_of_dense_notes_is_exact_to_the_sample(seed):
    example = Piece(*plucks(seed, least_gap=0.04), 5000).read()
    result = augmentation.TimeStretch(1.5)(example, np.random.default_rng(seed))
    assert_aligned(result.audio, result.notes.start - result.start, 1, quiet_samples=200)
    assert (result.notes.end >= result.notes.start).all()


def test_the_check_notices_labels_that_stay_behind():
    example = Piece(*plucks(0)).read()
    stretched = augmentation.TimeStretch(1.5)(example, np.random.default_rng(3))
    with pytest.raises(AssertionError):
        assert_aligned(stretched.audio, example.notes.start)


def test_the_tokens_of_the_preset(tmp_path):
    samples, notes = plucks(0, seconds=30, least_gap=0.6)
    (tmp_path / "in/train").mkdir(parents=True)
    soundfile.write(tmp_path / "in/train/a.wav", samples, 16000)
    me.write_midi(notes, tmp_path / "in/train/a.mid")
    building.build(tmp_path / "in", tmp_path, labels="off")
    examples = sampling.Examples(
        "mine_notes_ties_vb1_train", data_dir=tmp_path, augmentation="recording"
    )
    kinds = set()
    for index in range(100):
        example = examples.example(index)
        kinds |= {change.split()[0] for change in example.changes}
        ids = examples[index]["targets"][:-1] - 3
        decoded = join_middle(
            [{"est_tokens": ids, "start_time": 0}], CODEC, "notes_ties", len(example.audio) / 16000
        )
        first_step_second = example.state.first_sample // 160 / 100
        onsets = decoded.start[decoded.start > 0] + first_step_second - example.start
        # Echoes can be as loud as attacks, so this looks only for a rise at each label.
        for place in (onsets[onsets > 0.03] * 16000).astype(int):
            if place + 3 * FRAME < len(example.audio):
                before = example.audio[place - 2 * FRAME : place - FRAME]
                around = example.audio[place - FRAME : place + FRAME]
                assert np.abs(around).max() > 2 * np.abs(before).max()
    assert len(kinds) == len(STEPS) - 1  # The pitch shift detunes too.
