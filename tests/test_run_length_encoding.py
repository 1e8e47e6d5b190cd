"""MT3's names against the vectors that MT3 itself computed."""

import json

import numpy as np
import pytest

from mt3_events import run_length_encoding as rle
from tests.support import graphs
from tests.support.tokens import SHORT_CODEC


@pytest.fixture(scope="module")
def vectors(shared):
    cases = json.loads((shared / "reference/tokens.json").read_text())
    assert all(cases[key] for key in ("run_length_encode", "remove_redundant", "merge", "decode"))
    return cases


@pytest.mark.parametrize(
    ("key", "step"),
    [
        ("run_length_encode", rle.run_length_encode_shifts_fn(SHORT_CODEC)),
        (
            "remove_redundant",
            rle.remove_redundant_state_changes_fn(SHORT_CODEC, "targets", ["velocity", "program"]),
        ),
    ],
)
def test_preprocessors(vectors, key, step):
    run = graphs.compiled([step], targets=graphs.vector())
    outputs = [run(targets=case["input"])["targets"].tolist() for case in vectors[key]]
    assert outputs == [case["output"] for case in vectors[key]]


def test_merge(vectors):
    for case in vectors["merge"]:
        merged = rle.merge_run_length_encoded_targets(np.array(case["input"]), SHORT_CODEC)
        assert merged.numpy().tolist() == case["output"]


def test_decode_events(vectors):
    def record(events, time, event, codec):
        events.append([round(time, 6), event.type, event.value])

    for case in vectors["decode"]:
        events = []
        counts = rle.decode_events(
            events, case["tokens"], case["start_time"], case["max_time"], SHORT_CODEC, record
        )
        assert (events, *counts) == (case["events"], case["invalid"], case["dropped"])
