import csv
import itertools
import pickle

import hypothesis
import numpy as np
import pytest
from hypothesis import strategies as st

import mt3_events as me
from mt3_events.corpora.synthetic import compose
from mt3_events.curation.compositions import linking
from mt3_events.curation.compositions.agreement import are_one_composition
from mt3_events.curation.compositions.interval_runs import RUN, distinctive_runs
from mt3_events.curation.compositions.linking import links
from mt3_events.curation.compositions.run_samples import sample_runs
from mt3_events.curation.compositions.voices import voices
from mt3_events.curation.linked_groups import group_leaders
from tests.support import stock
from tests.support.disguises import DISGUISES, joined, one_track, tune
from tests.support.performances import performed


def linked(pieces):
    return links([sample_runs(notes) for notes in pieces])


def groups(pieces):
    return group_leaders(len(pieces), linked(pieces))


def played(notes, seed):
    return performed(notes, np.random.default_rng(seed))


def melody(pitches):
    start = np.arange(len(pitches)) / 4
    return me.Notes(start, start + 0.2, pitches)


def together(*parts):
    return me.Notes.from_array(np.concatenate([part.to_array() for part in parts]))


def test_the_voices_of_two_tracks():
    high = melody([72, 74, 74, 76, 77, 79, 77, 76, 74])
    low = melody([48, 50, 52, 53, 55, 57, 59, 60]).replace(track=1)
    # The first four low notes sound with a high one, and the others between two.
    delay = np.repeat([0.02, 0.12], 4)
    low = low.replace(start=low.start + delay, end=low.end + delay)
    texture, joint_line, skyline, *tracks = (v.tolist() for v in voices(together(high, low)))
    assert texture == [48, 72, 50, 74, 52, 74, 53, 76, 77, 55, 79, 57, 77, 59, 76, 60, 74]
    assert joint_line == [72, 74, 76, 77, 55, 79, 57, 77, 59, 76, 60, 74]
    assert skyline == [72, 74, 76, 77, 79, 77, 76, 74]
    assert tracks == [low.pitch.tolist(), skyline]


def plain_run_starts(voice):
    """The first start of each different run that is no scale, broken chord or loop."""

    def is_scale(run, hands):
        moves = [after - before for before, after in zip(run, run[hands:], strict=False)]
        turns = sum(before * after <= 0 for before, after in itertools.pairwise(moves))
        return max(map(abs, moves)) <= 3 and turns <= 1

    starts_by_intervals = {}
    for start in range(len(voice) - RUN):
        run = voice[start : start + RUN + 1]
        if len({pitch % 12 for pitch in run}) >= 4 and not (is_scale(run, 1) or is_scale(run, 2)):
            starts_by_intervals.setdefault(tuple(np.diff(run)), []).append(start)
    all_starts = list(starts_by_intervals.values())
    if len(all_starts) < 48 and sum(map(len, all_starts)) >= 2.5 * len(all_starts):
        return []
    return [starts[0] for starts in all_starts]


PHRASES = st.tuples(st.lists(st.integers(60, 67), max_size=30), st.integers(1, 4))


@hypothesis.given(st.lists(PHRASES, min_size=1, max_size=3))
def test_the_runs_are_those_of_a_plain_loop(phrases):
    pitches = [phrase * repeats for phrase, repeats in phrases]
    found = distinctive_runs([np.array(voice, np.int64) for voice in pitches])
    assert [sorted(starts) for _, starts in found] == list(map(plain_run_starts, pitches))


@pytest.fixture(scope="module")
def pool():
    """Run samples of scores, their performances and excerpts, a medley, and songs over one bass."""
    scores = [compose(seed, 32) for seed in range(3)]
    pieces = [*scores, joined(scores[0], scores[1]), scores[2][:150], scores[2][-150:]]
    pieces += [played(scores[seed % 3], seed) for seed in range(12)]
    pieces += [stock.song(seed, stock.long_backing) for seed in range(6)]
    return [sample_runs(notes) for notes in [*pieces, melody([])]]


@hypothesis.settings(max_examples=15)
@hypothesis.given(st.data())
def test_the_groups_are_those_of_comparing_all_pairs(pool, data):
    chosen = data.draw(st.lists(st.sampled_from(pool), min_size=2, max_size=24))
    all_pairs = itertools.combinations(range(len(chosen)), 2)
    expected = [(a, b) for a, b in all_pairs if are_one_composition(chosen[a], chosen[b])]
    found = links(chosen)
    assert found == sorted(set(found) & set(expected))
    assert group_leaders(len(chosen), found) == group_leaders(len(chosen), expected)


def test_the_order_of_the_pieces_does_not_matter(pool):
    order = np.random.default_rng(0).permutation(len(pool)).tolist()
    shuffled = links([pool[number] for number in order])
    assert len(shuffled) > 10
    assert sorted(tuple(sorted((order[a], order[b]))) for a, b in shuffled) == links(pool)


def test_the_index_may_be_read_in_blocks(pool, monkeypatch):
    at_once = links(pool)
    monkeypatch.setattr(linking, "_PIECES_AT_ONCE", 4)
    assert links(pool) == at_once


@pytest.mark.parametrize("disguise", [performed, *DISGUISES[:-1]])
def test_a_changed_copy_is_linked(disguise):
    songs = [compose(seed, 64) for seed in range(3)]
    assert linked([*songs, disguise(songs[1], np.random.default_rng(0))]) == [(1, 3)]


def test_two_performances_are_linked_when_one_has_its_tracks_merged():
    score = compose(0, 64)
    assert linked([played(score, 1), one_track(played(score, 2), None)]) == [(0, 1)]


def test_a_repeat_may_be_skipped():
    first, second = tune(1, 150), tune(2, 150)
    assert linked([joined(first, first, second, second), joined(first, second)]) == [(0, 1)]


@pytest.mark.parametrize("backing", [stock.alberti, stock.long_backing])
def test_one_tune_over_two_accompaniments_is_linked(backing):
    songs = [stock.song(1, stock.band, melody_seed=0), stock.song(2, backing, melody_seed=0)]
    assert linked(songs) == [(0, 1)]


def test_a_copy_is_linked_even_if_only_its_bass_has_enough_runs():
    (bass,) = stock.long_backing(None, 32)
    song = together(bass, melody([72, 79, 74, 81, 76, 83, 77, 84, 73, 80]))
    assert linked([song, song]) == [(0, 1)]


def test_a_recital_is_linked_to_each_of_its_pieces():
    pieces = [tune(seed, 1000) for seed in range(20)]
    recital = joined(*(played(notes, seed) for seed, notes in enumerate(pieces)))
    assert linked([recital, *pieces]) == [(0, number) for number in range(1, 21)]


def test_a_crowd_is_one_group_at_less_than_its_square(monkeypatch):
    judged = []

    def judge(one, other):
        judged.append((one, other))
        return are_one_composition(one, other)

    monkeypatch.setattr(linking, "are_one_composition", judge)
    score = tune(0, 400)
    assert groups([played(score, seed) for seed in range(200)]) == [0] * 200
    assert len(judged) < 400


@pytest.mark.parametrize("backing", [*stock.LOOPS, stock.long_backing])
@pytest.mark.parametrize("form", [{}, {"bars": 8}, {"intro": 8}, {"lengths": [4]}])
def test_songs_over_one_accompaniment_are_not_linked(backing, form):
    songs = [stock.song(seed, backing, **form) for seed in range(6)]
    songs[4:] = [one_track(notes, None) for notes in songs[4:]]
    for pair in itertools.combinations(map(sample_runs, songs), 2):
        assert links(pair) == []


@pytest.mark.parametrize("backing", [*stock.LOOPS, stock.long_backing])
def test_among_many_songs_over_one_accompaniment_only_a_copy_is_linked(backing):
    songs = [stock.song(seed, backing) for seed in range(50)]
    assert linked([*songs, songs[7].replace(pitch=songs[7].pitch + 2)]) == [(7, 50)]


@pytest.mark.parametrize("bars", [2, 8, 32])
def test_generated_pieces_are_not_linked(bars):
    assert linked([compose(seed, bars) for seed in range(200)]) == []


def test_a_common_opening_links_nothing():
    assert linked([joined(tune(9, 100), tune(seed, 400)) for seed in range(2)]) == []


def test_a_few_notes_are_not_linked_to_a_piece_that_has_them():
    assert linked([tune(0, 20), tune(0, 400)]) == []
    assert linked([tune(0, 40), tune(0, 400)]) == [(0, 1)]


@pytest.mark.parametrize("hands", [1, 2])
def test_scales_are_not_linked(hands):
    major, minor = [0, 2, 4, 5, 7, 9, 11], [0, 2, 3, 5, 7, 8, 11]
    pitches = []
    for tonic, steps in itertools.product([40, 47, 42, 45], [major, minor]):
        up = [tonic + 12 * octave + step for octave in range(3) for step in steps]
        pitches += up + up[-2::-1]
    scales = together(*(melody(np.add(pitches, 12 * hand)) for hand in range(hands)))
    assert linked([scales, scales]) == []


def test_pieces_with_next_to_no_pitches_are_not_linked():
    drums = tune(0, 400).replace(is_drum=True)
    assert linked([melody([]), melody([60]), drums] * 2) == []
    assert links([]) == []


def test_a_run_sample_is_small_and_ignores_ends_and_the_order_of_notes_and_tracks():
    notes = compose(0, 200)
    changed = notes.replace(end=notes.end + 3, track=100 - notes.track)[::-1]
    pickled = pickle.dumps(sample_runs(notes))
    assert pickle.dumps(sample_runs(changed)) == pickled
    assert len(pickled) < 10_000


def first_of_each(labels):
    return [labels.index(label) for label in labels]


def test_real_performances_are_grouped_by_their_piece(shared):
    files = sorted((shared / "data/piano").rglob("*.mid"))
    assert len(files) == 40
    assert groups(list(map(me.read_midi, files))) == first_of_each([file.parent for file in files])


@pytest.mark.parametrize("corpus", ["pop909", "openmsx-releases"])
def test_real_versions_are_grouped_by_their_song(shared, corpus):
    folder = shared / "data/duplicates" / corpus
    rows = list(csv.DictReader((folder / "groups.tsv").read_text().splitlines(), delimiter="\t"))
    pieces = [me.read_midi(folder / row["path"]) for row in rows]
    assert groups(pieces) == first_of_each([row["song"] for row in rows])


def test_real_songs_with_one_bass_line_are_not_linked(shared):
    files = sorted((shared / "data/multitrack/simutrans").glob("0[12]-*.mid"))
    assert len(files) == 2
    assert linked(list(map(me.read_midi, files))) == []
