import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from mt3_events.audio.block_resampling import resample, simple_speed


@settings(max_examples=40)
@given(st.floats(0.48, 2.06), st.floats(20, 3400), st.integers(1, 5000))
def test_a_tone_becomes_the_tone_at_that_speed(wanted, hertz, length):
    speed = simple_speed(wanted)
    assert abs(1200 * np.log2(float(speed) / wanted)) < 9
    result = resample(np.cos(2 * np.pi * hertz * np.arange(length) / 16000), speed)
    expected = np.cos(2 * np.pi * hertz * float(speed) * np.arange(round(length / speed)) / 16000)
    assert result.shape == expected.shape
    np.testing.assert_allclose(result[110:-110], expected[110:-110], atol=1e-3)


def test_what_would_pass_the_top_of_the_band_is_removed():
    tone = np.cos(2 * np.pi * 6500 * np.arange(4000) / 16000)
    assert np.abs(resample(tone, simple_speed(1.26))[100:-100]).max() < 1e-3
