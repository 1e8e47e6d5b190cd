import numpy as np
import pytest

import mt3_events as me


def test_defaults_and_types():
    notes = me.Notes(start=[0, 1], end=[1, 2.5], pitch=[60, 62], program=40)
    assert notes.to_array().tolist() == [[0, 1, 60, 100, 40, 0, 0], [1, 2.5, 62, 100, 40, 0, 0]]
    assert (notes.start.dtype, notes.is_drum.dtype, notes.duration) == (np.float64, bool, 2.5)
    assert me.Notes.from_array(notes.to_array()) == notes != notes[:1]


def test_columns_are_private_copies():
    start = np.zeros(1)
    notes = me.Notes(start, [1], [60])
    start[0] = 5
    assert notes.start[0] == 0
    with pytest.raises(ValueError, match="read-only"):
        notes.start[0] = 5


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"pitch": [128]}, r"pitch\[0\] is 128"),
        ({"pitch": [60.5]}, "whole number"),
        ({"pitch": ["C4"]}, "numbers"),
        ({"velocity": [0]}, "from 1 to 127"),
        ({"start": [np.nan]}, "start.* is nan"),
        ({"start": [-1]}, "start.* is -1"),
        ({"start": [2]}, "before its start"),
        ({"end": [1e9]}, "end.* is 1000000000"),
        ({"end": [1, 2]}, "one value a note"),
    ],
)
def test_refuses(change, message):
    with pytest.raises(ValueError, match=message):
        me.Notes(**{"start": [0], "end": [1], "pitch": [60]} | change)
