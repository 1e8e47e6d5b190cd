import mido
import numpy as np

import mt3_events as me
from tests.support.tokens import notes


def test_round_trip(tmp_path):
    piece = notes(
        (0, 3, 60, 1),
        (1, 2, 60, 127),
        (3, 4, 60),
        (4, 4, 60),
        (0.01, 0.01, 36, 90, 0, True),
        *((0.25, 0.5, 70, 80, program) for program in range(40)),
    )
    me.write_midi(piece, tmp_path / "é.mid")
    read_back = me.read_midi(tmp_path / "é.mid").replace(track=0)
    np.testing.assert_allclose(read_back.to_array(), piece.sorted().to_array(), atol=1e-9)
    assert round(mido.MidiFile(tmp_path / "é.mid").length, 2) == 4


def test_no_notes(tmp_path):
    me.write_midi(notes(), tmp_path / "a.mid")
    assert len(me.read_midi(tmp_path / "a.mid")) == 0
