import pytest

import mt3_events as me
from tests.support.tokens import CODEC, ids


@pytest.mark.parametrize(
    ("note", "expected"),
    [
        (me.NoteEventData(60), "pitch:60"),
        (me.NoteEventData(36, program=5, is_drum=True), "pitch:36"),
        (me.NoteEventData(60, velocity=0), "velocity:0 pitch:60"),
        (me.NoteEventData(60, velocity=90, program=0), "program:0 velocity:1 pitch:60"),
        (me.NoteEventData(36, velocity=90, program=5, is_drum=True), "velocity:1 drum:36"),
    ],
)
def test_the_fields_that_are_set_decide_the_events(note, expected):
    events = me.NoteEncodingSpec.encode_event_fn(None, note, CODEC)
    assert [CODEC.encode_event(event) for event in events] == ids(expected)
