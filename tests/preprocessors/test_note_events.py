import functools

import numpy as np
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

import mt3_events as me
from mt3_events import preprocessors
from mt3_events.tokens.event_streams import encode_and_index_events
from tests.support import graphs, oracles, strategies
from tests.support.tokens import SHORT_CODEC, ids

CODEC = SHORT_CODEC
SPECS = {"notes": tf.TensorSpec([None, 7], tf.float64), "inputs": graphs.vector()}
INDEXING = [preprocessors.events_to_ids_fn(CODEC), preprocessors.encode_and_index_events_fn(CODEC)]


@functools.cache
def window_events(encoding, grouping, index_frames):
    """The step under test alone, since tracing the later steps for every option takes long."""
    step = preprocessors.notes_to_events_fn(CODEC, encoding, grouping, index_frames)
    scalars = {"first_frame": tf.TensorSpec([], tf.int64), "ends_piece": tf.TensorSpec([], tf.bool)}
    return graphs.compiled([step], **SPECS, **scalars)


@functools.cache
def later_steps(ties):
    tie = ids("tie", CODEC)[0] if ties else None
    steps = [
        *INDEXING,
        lambda dataset: preprocessors.extract_target_sequence_with_indices(dataset, tie),
        preprocessors.run_length_encode_shifts_fn(CODEC),
        preprocessors.remove_redundant_state_changes_fn(CODEC, "targets", ["velocity", "program"]),
    ]
    keys = ["event_types", "event_values", "event_steps", "input_steps"]
    if ties:
        keys += ["state_events", "input_state_event_indices"]
    run = graphs.compiled(steps, **dict.fromkeys(keys, graphs.vector()))
    return lambda events: run(**{key: events[key] for key in keys})


@given(
    strategies.pieces(),
    st.tuples(strategies.ENCODINGS, strategies.GROUPINGS, st.booleans()),
    st.integers(0, 800),
    st.sampled_from([1, 125, 256]),
    st.booleans(),
)
def test_a_window_equals_the_loop(piece, options, first, frames, last):
    encoding, grouping, index_frames = options
    events = window_events(encoding, grouping, index_frames)(
        notes=piece.to_array(), inputs=[0] * frames, first_frame=first, ends_piece=last
    )
    example = later_steps(ties=encoding == "notes_ties")(events)
    stop = np.inf if last else (first + frames) * 100 // 125
    expected = oracles.window(piece, CODEC, first * 100 // 125, stop, encoding, grouping)
    assert example["targets"].tolist() == expected


whole_piece = graphs.compiled([preprocessors.notes_to_events_fn(CODEC), *INDEXING], **SPECS)


@given(strategies.pieces(), st.sampled_from([1, 300, 2000]))
def test_a_whole_piece_equals_the_callback_form(piece, frames):
    notes = sorted(oracles.encodable(piece), key=lambda n: (n.is_drum, n.program, n.pitch))
    events = [(n.end, n._replace(velocity=0)) for n in notes if not n.is_drum]
    events += [(n.start, n) for n in notes]
    spec = me.NoteEncodingWithTiesSpec
    expected = encode_and_index_events(
        spec.init_encoding_state_fn(),
        [time for time, _ in events],
        [me.NoteEventData(*note[2:]) for _, note in events],
        spec.encode_event_fn,
        CODEC,
        np.arange(frames) / 125,
        spec.encoding_state_to_events_fn,
    )
    example = whole_piece(notes=piece.to_array(), inputs=[0] * frames)
    keys = ["targets", "input_event_start_indices", "input_event_end_indices"]
    keys += ["state_events", "input_state_event_indices"]
    assert [example[key].tolist() for key in keys] == [array.tolist() for array in expected]
