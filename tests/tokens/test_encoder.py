import json
import pathlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mt3_events as me
from mt3_events.tokens.encoder import encode_windows
from tests.support import oracles, strategies
from tests.support.tokens import CODEC, SHORT_CODEC, ids, notes, spell

# Random notes, and the event ids that magenta/mt3 gives for their consecutive segments.
MT3_VECTORS = pathlib.Path(__file__).with_name("mt3_vectors.json")


def spelled(piece, **options):
    return [spell(segment) for segment in me.encode(piece, CODEC, **options)]


@given(
    strategies.pieces(),
    st.sampled_from([CODEC, SHORT_CODEC]),
    st.sampled_from([7, 125, 256, 512]),
    strategies.ENCODINGS,
    strategies.GROUPINGS,
)
def test_equals_the_loop(piece, codec, frames, encoding, grouping):
    segments = me.encode(piece, codec, frames, grouping=grouping, **strategies.flags(encoding))
    starts = [index * frames * 100 // 125 for index in range(len(segments))]
    stops = [*starts[1:], np.inf]
    # The segments run to the last event, so a further one would be empty.
    next_start = len(segments) * frames * 100 // 125
    assert oracles.window(piece, codec, next_start, np.inf, encoding, grouping) in (
        [],
        ids("tie", codec),
    )
    for segment, first, stop in zip(segments, starts, stops, strict=True):
        assert segment.dtype == np.int32
        assert segment.tolist() == oracles.window(piece, codec, first, stop, encoding, grouping)


def test_the_three_encodings():
    piece = notes((0.1, 2.5, 60, 100, 41), (0.1, 0.1, 36, 100, 0, True))
    opening = "shift:10 program:41 velocity:1 pitch:60 drum:36"
    ending = "shift:46 program:41 velocity:0 pitch:60"
    assert spelled(piece, onsets_only=True) == ["shift:10 pitch:36 pitch:60"]
    assert spelled(piece, ties=False) == [opening, ending]
    assert spelled(piece) == [
        f"tie {opening}",
        "program:41 pitch:60 tie shift:46 velocity:0 pitch:60",
    ]
    assert spelled(piece, grouping="midi_class")[1].startswith("program:40 pitch:60 tie")
    assert spelled(piece, grouping="flat")[1] == "pitch:60 tie shift:46 velocity:0 pitch:60"


def test_an_ended_note_is_not_tied():
    assert spelled(notes((0.1, 0.5, 60)), num_frames=512)[1] == "tie"


def test_no_notes():
    assert spelled(notes(), num_frames=513) == ["tie"] * 3
    assert spelled(notes(), ties=False) == [""]


def test_the_later_of_two_overlapping_notes_is_tied():
    expected = "program:0 pitch:60 tie shift:96 velocity:0 pitch:60"
    assert spelled(notes((0.1, 1, 60), (0.5, 3, 60)))[1] == expected


def test_segments_start_on_the_exact_step():
    onsets = np.arange(2000) * 256 * 100 // 125 / 100
    assert spelled(me.Notes(onsets, onsets, 60), onsets_only=True) == ["pitch:60"] * 2000


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"segment_frames": 0}, "segment_frames"),
        ({"ties": True, "onsets_only": True}, "not both"),
        ({"grouping": "class"}, "flat, midi_class, full"),
    ],
)
def test_refuses(options, message):
    with pytest.raises(ValueError, match=message):
        spelled(notes(), **options)


@pytest.mark.parametrize(
    ("key", "bins", "frames", "ties"), [("ties_vb1", 1, 256, True), ("vb127", 127, 512, False)]
)
def test_reference_pieces(shared, key, bins, frames, ties):
    codec = me.build_codec(me.VocabularyConfig(num_velocity_bins=bins))
    paths = list((shared / "reference/pieces").glob("*.npz"))
    assert len(paths) == 8
    for data in map(np.load, paths):
        columns = ("start", "end", "pitch", "velocity", "program", "is_drum")
        lengths = data[f"{key}_lengths"]
        piece = me.Notes(*(data[column] for column in columns))
        segments = me.encode(piece, codec, frames, ties, num_frames=len(lengths) * frames)
        assert list(map(len, segments)) == lengths.tolist()
        assert np.concatenate(segments).tolist() == data[f"{key}_tokens"].tolist()


@pytest.mark.parametrize("case", json.loads(MT3_VECTORS.read_text()), ids=lambda case: case["name"])
def test_generated_notes_get_the_ids_that_mt3_gives(case):
    codec = me.build_codec(me.VocabularyConfig(num_velocity_bins=case["velocity_bins"]))
    piece = me.Notes(**case["notes"])
    segments = me.encode(piece, codec, case["segment_frames"], case["ties"])
    assert [segment.tolist() for segment in segments] == case["ids"]


@given(
    st.lists(
        st.tuples(strategies.pieces(), st.integers(0, 400), st.integers(1, 400)),
        min_size=1,
        max_size=4,
    ),
    st.sampled_from([CODEC, SHORT_CODEC]),
    strategies.ENCODINGS,
    strategies.GROUPINGS,
)
def test_windows_equal_the_loop(windows, codec, encoding, grouping):
    pieces, firsts, lengths = zip(*windows, strict=True)
    stops = np.add(firsts, lengths)
    tables = [piece.to_array() for piece in pieces]
    encoded = encode_windows(tables, np.array(firsts), stops, codec, encoding, grouping)
    for events, piece, first, stop in zip(encoded, pieces, firsts, stops, strict=True):
        assert events.tolist() == oracles.window(piece, codec, first, stop, encoding, grouping)
