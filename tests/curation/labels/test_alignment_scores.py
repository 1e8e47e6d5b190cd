import hypothesis
import numpy as np
import pytest
from hypothesis import strategies as st

import mt3_events as me
from mt3_events.curation.labels import alignment_scores
from mt3_events.curation.labels.onset_evidence import Evidence, drum_registers


@hypothesis.given(st.integers(0, 2**32), st.integers(1, 30), st.integers(-12, 0))
def test_means_equal_a_loop_over_timings_shifts_and_notes(seed, size, first_shift):
    rng = np.random.default_rng(seed)
    evidence = Evidence(rng.normal(size=(100, 128)), rng.normal(size=(100, 3)))
    start = np.sort(rng.uniform(0, 3, size))
    notes = me.Notes(start, start, rng.integers(0, 128, size), is_drum=rng.random(size) < 0.3)
    lags = rng.uniform(-1, 1, 3)
    scales = rng.uniform(0.9, 1.1, 3)
    shifts = range(first_shift, first_shift + 5)

    def of_note(number, lag, scale, shift):
        seconds = notes.start[number] * scale + lag + alignment_scores._ATTACK_SECONDS
        frame = min(max(round(seconds * 50), 0), 99)
        if notes.is_drum[number]:
            return evidence.drums[frame, drum_registers(notes.pitch[number])]
        return evidence.pitched[frame, min(max(notes.pitch[number] + shift, 0), 127)]

    # Near MIDI's ends, a note is read at the nearest pitch that has all the shifts.
    notes = notes.replace(pitch=np.where(notes.is_drum, notes.pitch, notes.pitch.clip(12, 123)))
    expected = [
        [np.mean([of_note(n, lag, scale, shift) for n in range(size)]) for shift in shifts]
        for lag, scale in zip(lags, scales, strict=True)
    ]
    means = alignment_scores.AlignmentScorer(evidence, notes).means(lags, scales, shifts)
    assert means == pytest.approx(np.array(expected))
