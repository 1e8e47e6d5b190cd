import pathlib
import shutil

import numpy as np
import pytest

import mt3_events as me
from mt3_events.audio import rendering

SOUNDFONT = pathlib.Path("/usr/share/sounds/sf2/TimGM6mb.sf2")
pytestmark = needs_fluidsynth = pytest.mark.skipif(
    not (shutil.which("fluidsynth") and SOUNDFONT.exists()),
    reason="fluidsynth or timgm6mb-soundfont is absent",
)


def test_every_note_sounds_within_a_frame_of_its_onset():
    start = np.append(np.arange(19) * 4.0137, 300.3)
    programs = [*range(13), 16, 17, 18, 24, 25, 0, 0]
    notes = me.Notes(start, start + 0.1, [72] * 18 + [38, 72], 120, programs, np.arange(20) == 18)
    loud = np.flatnonzero(np.abs(rendering.render(notes, SOUNDFONT)) > 1e-3) / 16000
    delays = loud[np.searchsorted(loud, start - 0.1)] - start
    assert np.abs(delays).max() < 128 / 16000


def test_a_damaged_soundfont_is_refused(tmp_path):
    (tmp_path / "a.sf2").write_bytes(SOUNDFONT.read_bytes()[:9999])
    with pytest.raises(me.InputError, match="no whole SF2"):
        rendering.check_soundfont(tmp_path / "a.sf2")
