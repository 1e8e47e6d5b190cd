import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mt3_events as me
from mt3_events.tokens.decoder import join_middle
from tests.support import strategies
from tests.support.tokens import CODEC, SHORT_CODEC, ids, notes, spans


def by_voice_and_time(piece):
    return piece[np.lexsort((piece.end, piece.start, piece.pitch, piece.program, piece.is_drum))]


def assert_round_trip(piece, codec, frames, encoding, grouping):
    flags = strategies.flags(encoding)
    segments = me.encode(piece, codec, frames, grouping=grouping, **flags)
    decoded = me.decode(segments, codec, frames, **flags)
    assert (decoded.invalid_events, decoded.dropped_events) == (0, 0)
    if encoding == "onsets":
        piece = piece.replace(program=0, is_drum=False, end=piece.start)
    else:
        piece = me.trim_overlaps(piece, grouping)
        size = {"full": 1, "midi_class": 8, "flat": 128}[grouping]
        piece = piece.replace(program=np.where(piece.is_drum, 0, piece.program // size * size))
    piece = by_voice_and_time(piece)
    decoded = by_voice_and_time(decoded)
    for column in ("pitch", "program", "is_drum"):
        np.testing.assert_array_equal(getattr(decoded, column), getattr(piece, column))
    np.testing.assert_allclose(decoded.start, piece.start, rtol=0, atol=0.005 + 1e-9)
    long = ~piece.is_drum & (piece.end - piece.start > 0.01 + 1e-9)
    np.testing.assert_allclose(decoded.end[long], piece.end[long], rtol=0, atol=0.005 + 1e-9)
    assert (decoded.end - decoded.start)[~long].max(initial=0) < 0.0201


@given(strategies.pieces(), st.sampled_from([3, 256]), strategies.ENCODINGS, strategies.GROUPINGS)
def test_round_trip(piece, frames, encoding, grouping):
    assert_round_trip(piece, SHORT_CODEC, frames, encoding, grouping)


@pytest.mark.parametrize(
    ("encoding", "grouping"),
    [("onsets", "full"), ("notes", "midi_class"), ("notes_ties", "flat"), ("notes_ties", "full")],
)
def test_real_files_round_trip(shared, encoding, grouping):
    paths = [p for name in ("piano", "multitrack") for p in (shared / "data" / name).rglob("*.mid")]
    assert len(paths) == 105
    for path in paths:
        assert_round_trip(me.read_midi(path), CODEC, 256, encoding, grouping)


def test_a_note_held_across_three_segments_is_one_note():
    decoded = me.decode(me.encode(notes((1, 5, 60, 64)), SHORT_CODEC), SHORT_CODEC)
    assert (spans(decoded), decoded.velocity.tolist()) == ([(1, 5, 60)], [64])


def test_notes_of_no_length_stay_short():
    piece = notes((2.04, 2.04, 60), (1, 1, 36, 100, 0, True), (9, 10, 70))
    assert spans(me.decode(me.encode(piece, CODEC), CODEC))[:2] == [(1, 1.01, 36), (2.04, 2.05, 60)]


@pytest.mark.parametrize(
    ("first", "second", "expected", "invalid", "dropped"),
    [
        ("tie velocity:1 pitch:60", "tie", [(0, 2.04, 60)], 0, 0),
        ("tie velocity:0 pitch:60 drum:36", "pitch:61 tie tie", [], 4, 0),
        ("tie shift:9 velocity:1 pitch:60 shift:5 pitch:61", "tie", [(0.09, 2.04, 60)], 1, 0),
        ("tie shift:300 velocity:1 pitch:60", "tie", [], 0, 3),
        (
            "tie velocity:1 pitch:60 shift:9 pitch:60",
            "tie",
            [(0, 0.09, 60), (0.09, 2.04, 60)],
            0,
            0,
        ),
    ],
)
def test_a_models_mistakes(first, second, expected, invalid, dropped):
    decoded = me.decode([ids(first), ids(second)], CODEC)
    assert (spans(decoded), decoded.invalid_events, decoded.dropped_events) == (
        expected,
        invalid,
        dropped,
    )


@given(
    st.lists(st.integers(0, 1387)),
    st.lists(st.integers(-3, -1) | st.integers(1388, 1500), min_size=1),
    strategies.ENCODINGS,
)
def test_any_ids_are_accepted_and_those_outside_the_codec_are_counted(events, others, encoding):
    flags = strategies.flags(encoding)
    plain = me.decode([events, events], CODEC, **flags)
    with_others = me.decode([events, others + events], CODEC, **flags)
    assert with_others == plain
    assert with_others.invalid_events == plain.invalid_events + len(others)


def test_endless_shifts_are_counted():
    decoded = me.decode([ids("tie velocity:1" + " shift:1000" * 5000 + " pitch:60")], CODEC)
    assert (len(decoded), decoded.invalid_events) == (0, 1)


def test_predictions_may_come_in_any_order():
    predictions = [
        {"est_tokens": ids("pitch:60 tie shift:50 velocity:0 pitch:60"), "start_time": 1.0},
        {"est_tokens": ids("tie velocity:1 pitch:60"), "start_time": 0.0},
    ]
    decoded = me.join_predictions(predictions, CODEC, me.NoteEncodingWithTiesSpec)
    assert spans(decoded) == [(0, 1.5, 60)]


@pytest.mark.parametrize(("encoding", "opening"), [("notes", ""), ("notes_ties", "pitch:60 tie")])
def test_a_window_holds_notes_up_to_its_edges(encoding, opening):
    tokens = ids(f"{opening} shift:50 velocity:0 pitch:60 velocity:1 pitch:62")
    decoded = join_middle([{"est_tokens": tokens, "start_time": 1.0}], CODEC, encoding, 3.0)
    assert (spans(decoded), decoded.invalid_events) == ([(1, 1.5, 60), (1.5, 3, 62)], 0)
