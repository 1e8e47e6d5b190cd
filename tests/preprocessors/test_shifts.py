from hypothesis import given
from hypothesis import strategies as st

import mt3_events as me
from mt3_events import preprocessors
from tests.support import graphs, oracles
from tests.support.tokens import CODEC, ids, spell

TINY = me.Codec(3, 100, [me.EventRange("pitch", 0, 9)])
encode = graphs.compiled([preprocessors.run_length_encode_shifts_fn(TINY)], targets=graphs.vector())


@given(st.lists(st.sampled_from([1, 1, 1, 4, 9]), max_size=40))
def test_equals_the_loop(tokens):
    assert encode(targets=tokens)["targets"].tolist() == oracles.run_length_encode(tokens, TINY)


def test_shifts_count_from_the_start_of_the_segment():
    tokens = ids("pitch:1 shift:1 shift:1 pitch:2 pitch:3 shift:1 pitch:4 shift:1")
    example = graphs.run([preprocessors.run_length_encode_shifts_fn(CODEC, "other")], other=tokens)
    assert spell(example["other"]) == "pitch:1 shift:2 pitch:2 pitch:3 shift:3 pitch:4"
