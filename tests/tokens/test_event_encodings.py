"""Pedals, bends and a user's own events go to tokens and back."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mt3_events as me
from tests.support import strategies

PEDAL = me.TokenFormat(encoding="notes_ties_pedal")
BENDS = me.TokenFormat(encoding="notes_ties_bends")


def words(token_format, ids):
    return " ".join(
        "{0.type}:{0.value}".format(token_format.codec.decode_event_index(i)) for i in ids
    )


def value_at(events, name, program, times):
    own = events[(events.type == name) & (events.program == program)]
    return np.append(0, own.value)[own.time.searchsorted(times, "right")]


def test_a_held_pedal_opens_the_next_segment_and_notes_end_with_their_keys():
    events = me.Events([0.5, 1, 3], ["sustain", "key_release", "sustain"], [127, 60, 0], "", 0, 0)
    notes = me.Notes([0.2], [3], [60], events=events)
    assert [words(PEDAL, ids) for ids in PEDAL.encode(notes)] == [
        "tie:0 shift:20 program:0 velocity:1 pitch:60 "
        "shift:50 pedal:1 shift:100 velocity:0 pitch:60",
        "tie:0 program:0 pedal:1 shift:96 pedal:0",
    ]


def test_mt3s_ids_stay():
    notes = me.Notes([0.2, 1], [3, 2], [60, 36], is_drum=[0, 1])
    for token_format in PEDAL, BENDS:
        assert list(map(list, token_format.encode(notes))) == list(
            map(list, me.TokenFormat().encode(notes))
        )


@given(
    strategies.pieces(),
    st.lists(
        st.tuples(st.integers(0, 500), st.integers(-3, 3), st.sampled_from([0, 25])), max_size=12
    ),
    st.sampled_from([16, 100, 2000]),
)
def test_bends_come_back_and_leave_the_notes_alone(piece, rows, frames):
    steps, values, programs = np.array(sorted(rows), int).reshape(-1, 3).T
    events = me.Events(steps / 100, "bend", values * 50, "", programs, programs)
    length = int(max(piece.duration, 5) * 125) + 2
    decoded = BENDS.decode(BENDS.encode(piece.replace(events=events), frames, length), frames)
    plain = me.TokenFormat()
    assert decoded == plain.decode(plain.encode(piece, frames, length), frames)
    times = np.arange(501) / 100 + 0.005
    for program in 0, 25:
        found = value_at(decoded.events, "bend", program, times)
        assert found.tolist() == value_at(events, "bend", program, times).tolist()


def through_tokens_and_a_file(token_format, path, folder):
    notes = me.read_midi(path, events=True)
    me.write_midi(token_format.decode(token_format.encode(notes)), folder / "back.mid")
    return notes, me.read_midi(folder / "back.mid", events=True)


def test_a_real_pianos_pedal_comes_back_within_10_ms(shared, tmp_path):
    path = shared / "data/piano/Glinka/The_Lark/Denisova10M.mid"

    def moves(notes):
        pedal = notes.events.of_type("sustain")
        return pedal.time[np.diff(pedal.value >= 64, prepend=False)]

    given, back = through_tokens_and_a_file(PEDAL, path, tmp_path)
    assert len(moves(given)) == len(moves(back)) > 100
    assert np.abs(moves(given) - moves(back)).max() < 0.01
    keys = me.read_midi(path, sustain=False)
    assert me.as_played(given).end.sum() == pytest.approx(keys.end.sum(), abs=0.01)
    assert np.median(np.abs(np.sort(me.as_played(back).end) - np.sort(keys.end))) < 0.005


def test_real_guitars_bends_come_back_within_10_cents(shared, tmp_path):
    num_compared = 0
    for path in sorted((shared / "data/multitrack").rglob("*.mid")):
        if len(me.read_midi(path, events=True).events.of_type("bend")) < 200:
            continue
        given, back = through_tokens_and_a_file(BENDS, path, tmp_path)
        bends = given.events.of_type("bend")
        bends = bends.replace(time=np.rint(bends.time * 100) / 100)
        for program in set(bends.program) & set(range(24, 32)):
            # Tokens hold one bend for a program.
            if len(set(bends.track[bends.program == program])) == 1:
                times = bends.time[bends.program == program] + 0.005
                found = value_at(back.events, "bend", program, times)
                assert np.abs(found - value_at(bends, "bend", program, times)).max() < 10
                num_compared += len(times)
    assert num_compared > 100


def test_what_is_no_encoding_is_refused():
    assert me.TokenFormat(encoding=me.NoteEncodingSpec).encoding == "notes"
    with pytest.raises(me.InputError, match="subclass"):
        type("Mine", (me.TokenFormat,), {})()
    with pytest.raises(me.InputError, match="register_encoding first"):
        me.TokenFormat(encoding=me.EventEncoding("other", [me.EventType("beat")]))
    with pytest.raises(me.InputError, match="whole numbers from 0 to 1"):
        PEDAL.changes(me.Events([1], "pedal", 2))
    assert pickle.loads(pickle.dumps(PEDAL)).codec.num_classes == 1390
