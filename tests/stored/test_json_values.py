import collections
import json

import pytest

from mt3_events.base.remarks import Remarks
from mt3_events.curation.sketches import sketch
from mt3_events.stored import json_values
from tests.support.disguises import tune


def through_json(value):
    text = json.dumps(value, default=json_values.plain)
    return json_values.typed(type(value), json.loads(text))


@pytest.mark.parametrize("num_notes", [0, 5, 80])
def test_a_sketch_keeps_its_values_shapes_and_types(num_notes):
    before = sketch(tune(0, num_notes))
    after = through_json(before)
    for name in ("tokens", "starts", "weights", "timing", "tracks"):
        one, other = getattr(before, name), getattr(after, name)
        assert (one.dtype, one.shape, one.tolist()) == (other.dtype, other.shape, other.tolist())
    assert (after.totals, after.seconds) == (before.totals, before.seconds)
    assert (after.plain is not None) == (num_notes == 5)
    if after.plain:
        assert after.plain.onsets.tolist() == before.plain.onsets.tolist()


def test_remarks_keep_their_tuples_and_their_counter():
    before = Remarks([("a.mid", "odd")], collections.Counter(bent_notes=3))
    after = through_json(before)
    assert after == before
    assert after.counts["other"] == 0
