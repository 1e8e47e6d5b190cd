import functools

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

import mt3_events as me
from mt3_events import preprocessors
from mt3_events.run_length_encoding import merge_run_length_encoded_targets
from mt3_events.tokens.decoder import join_middle
from tests.support import graphs, oracles, strategies
from tests.support.tokens import CODEC, SHORT_CODEC, ids, spans, spell

MATRIX = tf.TensorSpec([None, None], tf.int32)


@functools.cache
def merger(codec, trim):
    run = graphs.compiled([preprocessors.merge_targets_fn(codec, "targets", trim)], targets=MATRIX)
    return lambda tracks: run(targets=graphs.padded(tracks))["targets"].tolist()


def test_long_shifts():
    tracks = np.array([[100, 100, 2, 161], [100, 20, 162, 0]])
    merged = merge_run_length_encoded_targets(tracks, SHORT_CODEC)
    assert merged.numpy().tolist() == [100, 20, 162, 100, 100, 2, 161]


def test_tie_sections_become_one():
    first = ids("program:40 pitch:50 pitch:60 tie shift:9 program:40 velocity:0 pitch:60")
    second = ids("program:0 pitch:70 program:40 pitch:60 tie velocity:1 drum:36")
    assert spell(merger(CODEC, False)([first, second, ids("tie")])) == (
        "program:0 pitch:70 program:40 pitch:50 program:40 pitch:60 tie "
        "velocity:1 drum:36 shift:9 program:40 velocity:0 pitch:60"
    )


TINY = me.Codec(3, 100, [me.EventRange("chord", 0, 9)])
TRACK = st.lists(st.tuples(st.integers(0, 10), st.integers(4, 13))).map(sorted)


def written(events):
    tokens = []
    now = 0
    for step, token in events:
        tokens += [*oracles.shift_ids(step if step > now else 0, TINY), token]
        now = step
    return tokens


@given(st.lists(TRACK, min_size=1, max_size=4))
def test_equals_the_loop(tracks):
    merged = []
    for step in range(11):
        for track in tracks if step else tracks[::-1]:
            merged += [event for event in track if event[0] == step]
    assert merger(TINY, False)([written(track) for track in tracks]) == written(merged)


ON = "velocity:1 pitch:60"
OFF = "velocity:0 pitch:60"


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (f"shift:1 {ON} shift:4 {OFF}", f"shift:2 {ON} shift:6 {OFF}",
         f"shift:1 {ON} shift:2 {OFF} {ON} shift:6 {OFF}"),
        (f"shift:2 {ON} shift:3 {OFF}", f"shift:1 {ON} shift:9 {OFF}",
         f"shift:1 {ON} shift:2 {OFF} {ON} shift:3 {OFF}"),
        (f"shift:2 {ON}", f"shift:1 {ON} shift:2 {OFF}", f"shift:1 {ON} shift:2 {OFF} {ON}"),
        (f"shift:1 {ON} shift:9 {OFF}", f"shift:1 {ON} shift:2 {OFF}",
         f"shift:1 {ON} shift:9 {OFF}"),
        (f"pitch:60 tie shift:9 {OFF}", f"pitch:60 tie shift:2 {OFF}",
         f"pitch:60 tie shift:9 {OFF}"),
        (f"shift:9 {OFF}", f"shift:2 {ON}", f"shift:2 {OFF} {ON}"),
    ],
    ids=["staggered", "nested", "adjacent", "together", "both tied", "held without ties"],
)  # fmt: skip
def test_overlaps_are_trimmed(first, second, expected):
    assert spell(merger(CODEC, True)([ids(first), ids(second)])) == expected


@given(
    st.lists(strategies.pieces(seconds=2, max_notes=10), min_size=1, max_size=4),
    st.sampled_from(["notes", "notes_ties"]),
    strategies.GROUPINGS,
)
def test_trimmed_merges_are_valid_and_keep_every_onset(pieces, encoding, grouping):
    tracks = [
        oracles.window(p, CODEC, 100, 200, encoding, grouping, redundant=True) for p in pieces
    ]
    merged = merger(CODEC, True)(tracks)
    assert oracles.faults(merged, CODEC, encoding == "notes_ties") == []

    def onsets(tokens):
        decoded = join_middle([{"est_tokens": tokens, "start_time": 1.0}], CODEC, encoding, 2.0)
        return {(round(n.start, 2), n.pitch, n.program, n.is_drum) for n in oracles.rows(decoded)}

    assert onsets(merged) == set().union(*map(onsets, tracks))
    if len(tracks) == 1:
        assert sorted(merged) == sorted(tracks[0])


@given(st.lists(st.tuples(st.integers(0, 60), st.integers(1, 40), st.integers(60, 61)), max_size=6))
def test_trimmed_merges_equal_trimming_the_notes(rows):
    start, length, pitch = np.reshape(rows or [(0, 1, 60)], (-1, 3)).T
    notes = me.Notes(start / 100, (start + length) / 100, pitch)
    tracks = [
        oracles.window(notes[i : i + 1], CODEC, 0, 200, "notes_ties", redundant=True)
        for i in range(len(notes))
    ]
    assert spans(me.decode([merger(CODEC, True)(tracks)], CODEC)) == spans(me.trim_overlaps(notes))
