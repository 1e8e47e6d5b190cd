import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mt3_events as me
from mt3_events import bpe
from mt3_events.corpora import synthetic
from mt3_events.notes import timing
from mt3_events.tokens.grammar import Grammar
from mt3_events.tokens.note_codec import as_targets
from tests.support import strategies
from tests.support.tokens import ids

GRID = me.SpectrogramConfig()
SHORT_SHIFTS = me.VocabularyConfig(max_shift_seconds=1, num_velocity_bins=3)


def num_steps(tokens, number, frames, is_last):
    return timing.steps_of_segment(number * frames, frames, is_last, tokens.codec, GRID)


@settings(max_examples=40)
@given(strategies.pieces(), strategies.ENCODINGS, strategies.GROUPINGS, st.sampled_from([32, 512]))
def test_all_that_the_encoder_writes_is_allowed(piece, encoding, grouping, frames):
    tokens = me.TokenFormat(SHORT_SHIFTS, encoding, grouping)
    grammar = Grammar(tokens)
    sounding = frozenset()
    for number, events in enumerate(tokens.encode(piece, frames)):
        length = num_steps(tokens, number, frames, False)
        assert grammar.after(grammar.start(length, None), as_targets(events).tolist())
        progress = grammar.after(grammar.start(length, sounding), as_targets(events).tolist())
        sounding = progress.left_sounding
    assert sounding == frozenset()


def merged():
    events = me.TokenFormat().encode(synthetic.compose(0, bars=32))
    return me.TokenFormat(merges=bpe.learn_merges(events))


@pytest.mark.parametrize(
    "make",
    [
        me.TokenFormat,
        merged,
        lambda: me.TokenFormat(SHORT_SHIFTS, "notes"),
        lambda: me.TokenFormat(SHORT_SHIFTS, grouping="flat"),
        lambda: me.TokenFormat(encoding="onsets"),
    ],
)
def test_random_scores_give_no_invalid_event(make):
    tokens = make()
    grammar = Grammar(tokens)
    rng = np.random.default_rng(0)
    # Few pitches and programs, so that notes meet, and often a velocity or a tie.
    likely = "pitch:60 pitch:61 program:0 program:1 velocity:0 velocity:1 tie shift:100"
    bonus = 3 * np.isin(np.arange(1536), np.add(ids(likely, tokens.codec), 3))
    segments = []
    sounding = frozenset()
    for number in range(30):
        progress = grammar.start(num_steps(tokens, number, 256, False), sounding)
        segments.append([])
        for _ in range(rng.integers(1, 60)):  # Cut off anywhere, even within the ties.
            token, progress = grammar.best(progress, rng.normal(size=1536) + bonus)
            segments[-1].append(token)
            if token == 1:
                break
        sounding = progress.left_sounding
    notes = tokens.decode_ids(segments)
    assert len(notes) > 30
    assert (notes.invalid_events, notes.dropped_events) == (0, 0)


@pytest.mark.parametrize(
    "text",
    [
        "program:0 pitch:61",
        "program:1",
        "program:0 pitch:60 pitch:60",
        "shift:1",
        "tie tie",
        "tie program:0 velocity:0 pitch:60",
        "tie velocity:1 pitch:60",
        "tie velocity:0 drum:36",
        "tie shift:9 velocity:1 drum:36 shift:8",
        "tie shift:204",
    ],
)
def test_the_last_token_is_not_allowed(text):
    grammar = Grammar(me.TokenFormat())
    *before, last = np.add(ids(text), 3).tolist()
    progress = grammar.after(grammar.start(204, frozenset({(0, 60)})), before)
    assert progress is not None
    assert grammar.after(progress, [last]) is None
