"""All that writes notes as tokens follows the table of encodings."""

import pytest

import mt3_events as me
from mt3_events import preprocessors
from mt3_events.tokens import encodings
from mt3_events.tokens.encodings import DRUM, PITCH, PROGRAM, VELOCITY
from tests.support import graphs
from tests.support.tokens import CODEC, ids, notes, spell

# In the second segment, one note is held and released, and then a drum is hit.
PIECE = notes((0.1, 2.5, 60, 100, 41), (2.5, 2.5, 36, 100, 0, True))
HELD = "pitch:60 program:41 tie"
EVENTS = "velocity:0 pitch:60 program:41 drum:36 velocity:1"


@pytest.fixture(autouse=True)
def reordered_table(monkeypatch):
    reordered = encodings.Encoding(
        offsets=True,
        pitched_note=(VELOCITY, PITCH, PROGRAM),
        drum_hit=(DRUM, VELOCITY),
        held_note=(PITCH, PROGRAM),
    )
    monkeypatch.setitem(encodings.ENCODINGS, "notes", reordered)
    monkeypatch.setitem(encodings.ENCODINGS, "notes_ties", reordered)


def test_the_numpy_encoder():
    without_repeated_program = "velocity:0 pitch:60 drum:36 velocity:1"
    assert spell(me.encode(PIECE, CODEC)[1]) == f"{HELD} shift:46 {without_repeated_program}"


def test_the_graph_step():
    steps = [
        preprocessors.notes_to_events_fn(CODEC, index_frames=False),
        preprocessors.events_to_ids_fn(CODEC),
    ]
    example = graphs.run(steps, notes=PIECE.to_array(), inputs=[0] * 256, first_frame=256)
    assert (spell(example["state_events"]), spell(example["targets"])) == (HELD, EVENTS)


def test_the_callbacks():
    spec = me.NoteEncodingWithTiesSpec
    state = spec.init_encoding_state_fn()
    spec.encode_event_fn(state, me.NoteEventData(60, 100, 41), CODEC)
    events = [
        *spec.encoding_state_to_events_fn(state),
        *spec.encode_event_fn(state, me.NoteEventData(60, 0, 41), CODEC),
        *spec.encode_event_fn(state, me.NoteEventData(36, 100, 0, is_drum=True), CODEC),
    ]
    assert [CODEC.encode_event(event) for event in events] == ids(f"{HELD} {EVENTS}")
