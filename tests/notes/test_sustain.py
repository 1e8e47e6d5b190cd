from hypothesis import given
from hypothesis import strategies as st

import mt3_events as me
from tests.support import strategies
from tests.support.tokens import notes, spans

MOVES = st.lists(
    st.tuples(st.integers(0, 30).map(lambda n: n / 4), st.booleans(), st.integers(0, 1))
)


def ends_by_loop(piece, moves):
    rows = piece.to_array().tolist()
    last = max([row[1] for row in rows if not row[5]] + [move[0] for move in moves] + [0])

    def is_down(time, track):
        past = [m for m in sorted(moves, key=lambda m: m[0]) if m[0] <= time and m[2] == track]
        return bool(past) and past[-1][1]

    for i, (start, end, pitch, _, _, is_drum, track) in enumerate(rows):
        if not is_drum:
            if is_down(end, track):
                end = min(
                    [t for t, down, k in moves if k == track and t > end and not down] + [last]
                )
            for j, other in enumerate(rows):
                again = (other[0], j) > (start, i) and (other[2], *other[5:]) == (pitch, 0, track)
                if again and is_down(other[0], track):
                    end = min(end, other[0])
        yield end


@given(strategies.pieces(), MOVES)
def test_equals_the_loop(piece, moves):
    columns = [[move[i] for move in moves] for i in range(3)]
    assert me.apply_sustain(piece, *columns).end.tolist() == list(ends_by_loop(piece, moves))


def test_a_repeated_note_ends_the_held_one():
    held = me.apply_sustain(notes((0, 0.5, 60), (1, 1.5, 60)), [0, 3], [True, False])
    assert spans(held) == [(0, 1, 60), (1, 3, 60)]


def test_the_pedal_can_be_lifted_and_pressed_at_one_time():
    piece = notes((0, 0.5, 60), (1, 1.5, 62))
    held = me.apply_sustain(piece, [0, 1, 1, 2], [True, False, True, False])
    assert spans(held) == [(0, 1, 60), (1, 2, 62)]
