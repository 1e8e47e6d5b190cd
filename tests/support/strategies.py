"""Pieces with few pitches and times, so that notes collide."""

from hypothesis import strategies as st

from tests.support.tokens import notes

ENCODINGS = st.sampled_from(["onsets", "notes", "notes_ties"])
GROUPINGS = st.sampled_from(["full", "midi_class", "flat"])


def pieces(seconds=6, max_notes=25):
    time = st.integers(0, seconds * 8).map(lambda n: n / 8) | st.floats(0, seconds, width=32)
    length = st.sampled_from([0, 0.002, 0.125, 0.5, seconds / 2]) | st.floats(0, seconds, width=32)
    row = st.builds(
        lambda start, length, *rest: (start, start + length, *rest),
        time,
        length,
        st.integers(60, 62),
        st.integers(1, 127),
        st.sampled_from([0, 1, 40]),
        st.sampled_from([False, False, False, True]),
        st.integers(0, 1),
    )
    return st.lists(row, max_size=max_notes).map(lambda rows: notes(*rows))


def flags(encoding):
    return {"ties": encoding == "notes_ties", "onsets_only": encoding == "onsets"}
