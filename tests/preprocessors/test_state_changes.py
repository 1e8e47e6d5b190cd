from hypothesis import given
from hypothesis import strategies as st

from mt3_events import preprocessors
from tests.support import graphs, oracles
from tests.support.tokens import CODEC, ids

STEP = preprocessors.remove_redundant_state_changes_fn(CODEC, "targets", ["velocity", "program"])
remove = graphs.compiled([STEP], targets=graphs.vector())


@given(
    st.lists(st.sampled_from(ids("shift:0 pitch:1 velocity:0 velocity:1 program:0 program:127")))
)
def test_equals_the_loop(tokens):
    assert remove(targets=tokens)["targets"].tolist() == oracles.remove_redundant(tokens, CODEC)
