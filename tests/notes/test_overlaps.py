from hypothesis import given

import mt3_events as me
from tests.support import oracles, strategies
from tests.support.tokens import notes, spans


@given(strategies.pieces(), strategies.GROUPINGS)
def test_equals_the_loop(piece, grouping):
    trimmed = me.trim_overlaps(piece, grouping)
    assert oracles.rows(trimmed) == oracles.trim(oracles.rows(piece), grouping)


def test_programs_collide_only_in_one_group():
    piece = notes((0, 1, 60, 100, 0), (0.5, 1.5, 60, 100, 1))
    assert me.trim_overlaps(piece) == piece
    assert spans(me.trim_overlaps(piece, "midi_class")) == [(0, 0.5, 60), (0.5, 1.5, 60)]
