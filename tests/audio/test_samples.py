import numpy as np
import pytest

from mt3_events.audio.samples import quantise


@pytest.mark.parametrize("peak", [0, 1e-6, 1, 3.5])
def test_any_level_keeps_fifteen_bits(peak):
    samples = (np.linspace(-1, 1, 999) * peak).astype(np.float32)
    (stored,), scale = quantise(samples.copy())
    np.testing.assert_allclose(stored * scale, samples, rtol=0, atol=peak / 32000)


def test_sixteen_bits_are_exact():
    values = np.array([-32768, -1, 0, 32767])
    (stored,), scale = quantise((values / 32768).astype(np.float32))
    assert (stored.tolist(), scale) == (values.tolist(), 1 / 32768)
