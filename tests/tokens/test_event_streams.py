import pytest

import mt3_events as me
from mt3_events.tokens.event_streams import encode_and_index_events

CHORDS = me.Codec(10, 10, [me.EventRange("chord", 0, 11)])


def encode(times, frame_times):
    def play(state, chord, codec):
        state[:] = [chord]
        return [me.Event("chord", chord)]

    def announce(state):
        return [me.Event("chord", chord) for chord in state]

    arrays = encode_and_index_events([], times, [7, 2], play, CHORDS, frame_times, announce)
    return [array.tolist() for array in arrays]


def test_any_event_type():
    events, starts, ends, state, state_starts = encode([0.3, 0.1], [0, 0.15, 0.3])
    assert events == [1, 13, 1, 1, 18, 1]
    assert (starts, ends) == ([0, 1, 4], [1, 4, 6])
    assert (state, state_starts) == ([13], [0, 0, 0])


def test_frames_after_the_last_event_get_the_last_state():
    *_, state, state_starts = encode([0.3, 0.1], [0, 0.4])
    assert (state, state_starts) == ([13, 18], [0, 1])


def test_refuses_unequal_lengths():
    with pytest.raises(ValueError, match="1 event times for 2 values"):
        encode([0.3], [0])
