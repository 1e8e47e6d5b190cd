from hypothesis import given
from hypothesis import strategies as st

import mt3_events as me
from tests.support import strategies
from tests.support.tokens import notes, spans

MOVES = st.lists(
    st.tuples(st.integers(0, 30).map(lambda n: n / 4), st.booleans(), st.integers(0, 1))
)


def ends_by_loop(piece, moves):
    pitched = [note for note in range(len(piece)) if not piece.is_drum[note]]
    last_event = max([0, *piece.end[pitched], *(time for time, _, _ in moves)])

    def is_down(now, track):
        state = False
        for time, down, move_track in sorted(moves, key=lambda move: move[0]):
            if time <= now and move_track == track:
                state = down
        return state

    def next_lift(now, track):
        lifts = [time for time, down, move_track in moves if move_track == track and not down]
        return min((time for time in lifts if time > now), default=last_event)

    ends = piece.end.tolist()
    for note in pitched:
        track = piece.track[note]
        if is_down(ends[note], track):
            ends[note] = next_lift(ends[note], track)
        for other in pitched:
            is_later = (piece.start[other], other) > (piece.start[note], note)
            is_same_key = piece.pitch[other] == piece.pitch[note] and piece.track[other] == track
            if is_later and is_same_key and is_down(piece.start[other], track):
                ends[note] = min(ends[note], piece.start[other])
    return ends


@given(strategies.pieces(), MOVES)
def test_equals_the_loop(piece, moves):
    columns = [[move[i] for move in moves] for i in range(3)]
    assert me.apply_sustain(piece, *columns).end.tolist() == ends_by_loop(piece, moves)


def test_a_repeated_note_ends_the_held_one():
    held = me.apply_sustain(notes((0, 0.5, 60), (1, 1.5, 60)), [0, 3], [True, False])
    assert spans(held) == [(0, 1, 60), (1, 3, 60)]


def test_the_pedal_can_be_lifted_and_pressed_at_one_time():
    piece = notes((0, 0.5, 60), (1, 1.5, 62))
    held = me.apply_sustain(piece, [0, 1, 1, 2], [True, False, True, False])
    assert spans(held) == [(0, 1, 60), (1, 2, 62)]
