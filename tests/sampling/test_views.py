import json
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mt3_events as me
from mt3_events.sampling import concat, interleave, shuffled_concat, subset
from tests.support import building, loops

STRATEGIES = st.sampled_from(["first_exhausted", "all_exhausted"])


def ranges(sizes):
    return list(map(range, np.cumsum([0, *sizes]), np.cumsum(sizes)))


@settings(max_examples=30)
@given(
    st.lists(st.tuples(st.integers(1, 20_000), st.integers(1, 5)), min_size=1, max_size=4),
    STRATEGIES,
)
def test_interleaving_equals_the_loop(sources, strategy):
    sizes, weights = np.array(sources).T
    expected = loops.interleaved(sizes.tolist(), weights / weights.sum(), 7, strategy)
    assert interleave(ranges(sizes), weights, 7, strategy).indices.tolist() == expected


def test_the_reference(shared):
    for case in json.loads((shared / "reference/interleave.json").read_text())["cases"]:
        expected = case.pop("indices")
        sizes = case.pop("lengths")
        assert list(interleave(ranges(sizes), **case)) == expected


def test_in_turn_and_with_weights_of_zero():
    assert "".join(interleave(["a", "xyz"], stopping_strategy="all_exhausted")) == "axayaz"
    assert "".join(interleave(["", "ab", "x"], [0, 2, 0], 0, "all_exhausted")) == "ab"


@pytest.mark.parametrize(
    ("sources", "weights", "message"),
    [
        ([], None, "0 sources"),
        (["a", ""], None, "Source 1 is empty"),
        (["a", "b"], [0, 0], "not all 0"),
        (["a", "b"], [1], "for each"),
        (["a", "b"], [1, float("nan")], "from 0"),
        (["a", "b"], [1, 1e-12], "past the limit"),
    ],
)
def test_refusals(sources, weights, message):
    with pytest.raises(me.InputError, match=message):
        interleave(sources, weights, stopping_strategy="all_exhausted")


def test_portions():
    assert list(subset(range(100), 0.29, shuffle=False)) == list(range(29))
    assert set(subset(range(100), 0.1)) < set(subset(range(100), 0.5)) != set(range(50))
    counts = np.bincount(list(shuffled_concat(ranges([4, 6]), portion=2.5)))
    assert sorted(counts) == [2] * 5 + [3] * 5


def test_views_nest_pickle_and_print():
    view = pickle.loads(pickle.dumps(concat([[], subset("abcd", 0.5, shuffle=False), ["z"]])))
    assert (list(view), view[-1], view[1:]) == (["a", "b", "z"], "z", ["b", "z"])
    assert repr(view).splitlines()[2:4] == [
        "  subset(portion=0.5, shuffle=False, seed=42): 2 items",
        "    str: 4 items",
    ]
    with pytest.raises(IndexError):
        view[3]


def test_no_framework_is_imported(demo_data):
    code = f"import sys, mt3_events.sampling as s; s.Segments('small', {str(demo_data)!r})[0]; "
    done = building.python("-c", code + "print({'tensorflow', 'torch', 'jax'} & set(sys.modules))")
    assert done.stdout == "set()\n", done.stderr
