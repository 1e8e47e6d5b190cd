import dataclasses

import numpy as np
import pytest

from mt3_events.tokens.grammar import Grammar
from mt3_events.training.decoding.segment_decoder import Segment, SegmentDecoder
from tests.support import models


def segments(count):
    """Pieces of seven segments. Each frame is a random level, and some segments are short."""
    rng = np.random.default_rng(0)
    return [
        Segment(n // 7, rng.normal(0, 3, (rng.choice([32, 5]), 512)).astype("f4"), False, 25)
        for n in range(count)
    ]


def test_every_token_is_the_plain_networks_likeliest():
    params = models.random_weights()
    inputs = segments(20)
    decoded = list(SegmentDecoder(models.SMALL, 3, "greedy").decode(params, inputs))
    lengths = {len(result.ids) for result in decoded}
    assert min(lengths) < 20
    assert max(lengths) == 80  # Past the first size of the memory, and up to the limit.
    for segment, result in zip(inputs, decoded, strict=True):
        expected = models.next_log_probabilities(params, segment.frames, result.ids[:-1])
        assert (result.piece, result.ids) == (segment.piece, expected.argmax(axis=1).tolist())
        np.testing.assert_allclose(result.probabilities, np.exp(expected.max(axis=1)), rtol=1e-3)
        assert 1 not in result.ids[:-1]


@pytest.mark.parametrize("encoding", ["notes_ties", "notes"])
def test_the_grammar_in_many_rows_equals_one_segment_after_another(encoding):
    settings = dataclasses.replace(models.SMALL, encoding=encoding)
    params = models.random_weights()
    inputs = segments(30)
    decoder = SegmentDecoder(settings, 5, "grammar")
    decoded = list(decoder.decode(params, inputs))
    assert decoder.num_decoded_again > 3

    grammar = Grammar(settings.tokens)
    for number, (segment, result) in enumerate(zip(inputs, decoded, strict=True)):
        if number % 7 == 0:
            sounding = frozenset()
        progress = grammar.start(segment.num_steps, sounding)
        scores = models.next_log_probabilities(params, segment.frames, result.ids[:-1])
        for token, its_scores in zip(result.ids, scores, strict=True):
            best, progress = grammar.best(progress, its_scores)
            assert token == best
        sounding = progress.left_sounding


def test_it_reads_only_a_little_ahead():
    inputs = iter(segments(1) * 1000)
    next(SegmentDecoder(models.SMALL, 4, "greedy").decode(models.random_weights(), inputs))
    assert len(list(inputs)) >= 990
