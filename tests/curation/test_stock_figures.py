import itertools

import numpy as np
import pytest

import mt3_events as me
from mt3_events.curation.copies.chord_tokens import tokenize_chords
from mt3_events.curation.copies.pairs import CopySearch
from mt3_events.parallel.workers import Workers
from tests.support import stock
from tests.support.disguises import DISGUISES, joined, tune


def pairs(pieces):
    matches = CopySearch(list(map(tokenize_chords, pieces)), Workers())
    return {(pair.a.piece, pair.b.piece) for pair in matches.pairs([0] * len(pieces))}


@pytest.mark.parametrize("backing", stock.LOOPS)
@pytest.mark.parametrize("form", [{}, {"bars": 16}, {"intro": 8}, {"lengths": [4]}])
def test_two_songs_over_one_accompaniment_are_no_pair(backing, form):
    for seed in range(0, 10, 2):
        assert pairs([stock.song(seed + n, backing, **form) for n in range(2)]) == set()


@pytest.mark.parametrize("disguise", DISGUISES[:-1])
def test_their_true_copies_are_found(disguise):
    songs = [stock.song(seed, stock.arpeggio) for seed in range(3)]
    copy = disguise(songs[1], np.random.default_rng(0))
    assert pairs([*songs, copy]) == {(1, 3)}


@pytest.mark.parametrize("disguise", DISGUISES[:-1])
def test_a_piece_that_is_only_a_loop_has_copies_too(disguise):
    (loop,) = stock.arpeggio(None, 32)
    assert pairs([loop, disguise(loop, np.random.default_rng(0))]) == {(0, 1)}


@pytest.mark.parametrize("count", [6, 30])
def test_what_many_songs_share_is_no_evidence(count):
    songs = [stock.song(seed, stock.long_backing) for seed in range(count)]
    assert pairs([*songs, songs[4][:-9]]) == {(4, count)}
    with_one_intro = [joined(tune(999, 50), tune(seed, 200)) for seed in range(count)]
    assert pairs(with_one_intro) == set()
    assert pairs(with_one_intro[:2]) == {(0, 1)}


def test_many_arrangements_of_one_tune_are_pairs():
    songs = [stock.song(n, stock.arpeggio_over_own_chords, melody_seed=0) for n in range(10)]
    assert pairs(songs) == set(itertools.combinations(range(10), 2))


def test_real_songs_with_one_bass_line_are_no_pair(shared):
    files = sorted((shared / "data/multitrack/simutrans").glob("0[12]-*.mid"))
    assert len(files) == 2
    assert pairs([me.read_midi(file) for file in files]) == set()
