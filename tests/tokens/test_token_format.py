import pickle

import pytest

import mt3_events as me
from mt3_events.tokens.merges import EventMerges
from mt3_events.tokens.note_codec import ONE_BIN
from mt3_events.tokens.token_format import settle_format
from tests.support.tokens import ids, notes, spans, spell

PIECE = notes((0.5, 2.5, 60, 100, 41))
# The id of shift:900 stands for "velocity:1 pitch:60".
MERGES = EventMerges(ONE_BIN, 256, ((900, *ids("velocity:1 pitch:60")),))


def spelled(token_format, **options):
    return [spell(segment) for segment in token_format.encode(PIECE, **options)]


def test_the_default_is_mt3s():
    assert me.TokenFormat().codec.num_classes == 1388
    assert spelled(me.TokenFormat()) == [
        "tie shift:50 program:41 velocity:1 pitch:60",
        "program:41 pitch:60 tie shift:46 velocity:0 pitch:60",
    ]


@pytest.mark.parametrize(
    ("encoding", "ties", "onsets_only", "first_segment", "end"),
    [
        ("onsets", False, True, "shift:50 pitch:60", 0.51),
        ("notes", False, False, "shift:50 program:40 velocity:1 pitch:60", 2.5),
        ("notes_ties", True, False, "tie shift:50 program:40 velocity:1 pitch:60", 2.5),
    ],
)
def test_each_encoding_there_and_back(encoding, ties, onsets_only, first_segment, end):
    token_format = me.TokenFormat(encoding=encoding, grouping="midi_class")
    assert (token_format.ties, token_format.onsets_only) == (ties, onsets_only)
    segments = token_format.encode(PIECE, segment_frames=125)
    assert spell(segments[0]) == first_segment
    decoded = token_format.decode(segments, segment_frames=125)
    assert (spans(decoded), decoded.invalid_events) == ([(0.5, end, 60)], 0)


def test_the_segments_cover_the_audio():
    assert spelled(me.TokenFormat(), num_frames=1024)[2:] == ["tie", "tie"]


def test_merges_are_applied_and_undone():
    token_format = me.TokenFormat(merges=MERGES)
    segments = token_format.encode(PIECE)
    assert segments[0].tolist() == [*ids("tie shift:50 program:41"), 900]
    assert spans(token_format.decode(segments)) == [(0.5, 2.5, 60)]


def test_merges_refuse_longer_segments():
    with pytest.raises(me.InputError, match="Learn them for 257 frames"):
        me.TokenFormat(merges=MERGES).encode(PIECE, segment_frames=257)


def test_a_format_outlives_its_files(tmp_path):
    MERGES.save(tmp_path / "merges.json")
    (tmp_path / "groups.csv").write_text("program,group\n41,7\n")
    from_files = me.TokenFormat(grouping=tmp_path / "groups.csv", merges=tmp_path / "merges.json")
    for path in list(tmp_path.iterdir()):
        path.unlink()
    copy = pickle.loads(pickle.dumps(from_files))
    assert {copy} == {me.TokenFormat(grouping={41: 7}, merges=MERGES)}
    assert spelled(copy)[1].startswith("program:7 pitch:60 tie")


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"encoding": "ties"}, "Unknown encoding 'ties'"),
        ({"grouping": "class"}, "Unknown program grouping 'class'"),
        ({"vocab_config": me.VocabularyConfig(), "merges": MERGES}, "The merges are for"),
    ],
)
def test_refuses(fields, message):
    with pytest.raises(me.InputError, match=message):
        me.TokenFormat(**fields)


def test_a_format_is_settled_from_fields():
    assert settle_format(None, encoding="notes") == me.TokenFormat(encoding="notes")


@pytest.mark.parametrize(
    "encoding", [None, "notes_ties", "onsets"], ids=["none", "default", "same"]
)
def test_a_whole_format_wins_over_a_field_that_says_nothing_else(encoding):
    onsets = me.TokenFormat(encoding="onsets")
    assert settle_format(onsets, encoding=encoding) == onsets


def test_a_field_may_not_contradict_a_whole_format():
    with pytest.raises(me.InputError, match="encoding differs from that of token_format"):
        settle_format(me.TokenFormat(encoding="onsets"), encoding="notes")
