"""The features that hold tie sections: `state_events`, and where each frame's section starts.

Notes come as their keys, in ascending order. `spelling.py` says what a key is.
"""

import tensorflow as tf

from mt3_events.preprocessors import graph
from mt3_events.preprocessors.spelling import Speller
from mt3_events.tokens.note_codec import first_id

_BEFORE_ALL = -1
_AFTER_ALL = 2**30


def of_start(held_keys: tf.Tensor, speller: Speller) -> graph.Example:
    """Returns the one section of an example's start, which holds these notes."""
    held_ids = tf.reshape(speller.held_ids(held_keys), [-1])
    return {
        "state_events": tf.concat([held_ids, [first_id(speller.codec, "tie")]], 0),
        "input_state_event_indices": tf.constant([0]),
    }


def of_windows(
    held_keys: tf.Tensor, held_windows: tf.Tensor, num_windows: tf.Tensor, speller: Speller
) -> graph.Example:
    """Returns a section for the start of each window of a mix.

    `state_order` ranks their tokens as one section of all the notes would have them. The ranks are
    negative, so that they come before those of the events.
    """
    ids, starts, order = _sections(held_keys, held_windows, num_windows, speller)
    return {
        "state_events": ids,
        "input_state_event_indices": tf.expand_dims(starts, 0),
        "state_order": order - tf.size(order),
    }


def of_frames(
    keys: tf.Tensor,
    is_past: tf.Tensor,
    events: tf.Tensor,
    frame_events: tf.Tensor,
    speller: Speller,
) -> graph.Example:
    """Returns a section for each event and for the last frame, as `encode_and_index_events` does.

    Time is counted in events here: moment n is when n events have passed. A note is held from the
    moment after its note-on up to the moment of its note-off.

    Args:
        keys: [notes].
        is_past: [2 * notes], whether each note-off, and then each onset, lies before the example.
        events: Those of them that lie in the example, in time order.
        frame_events: [frames], how many of those come before each frame.
        speller: Names the notes.
    """
    outside = tf.where(is_past, _BEFORE_ALL, _AFTER_ALL)
    inside = tf.range(tf.size(events))
    off, on = tf.split(tf.tensor_scatter_nd_update(outside, events[:, None], inside), 2)
    num_sections = tf.maximum(frame_events[-1] + 1, tf.size(events))
    sections_of_note = tf.ragged.range(on + 1, tf.minimum(off + 1, num_sections))
    held_keys = tf.gather(keys, sections_of_note.value_rowids())
    ids, starts, _ = _sections(held_keys, sections_of_note.values, num_sections, speller)
    return {"state_events": ids, "input_state_event_indices": tf.gather(starts, frame_events)}


def _sections(
    keys: tf.Tensor, section_of_key: tf.Tensor, num_sections: tf.Tensor, speller: Speller
) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Returns the sections as one vector of ids, where each starts, and the sort that made it.

    The ties are listed after all the notes. A stable sort by section then leaves each section's
    notes in order, and its tie last.
    """
    held_ids = speller.held_ids(keys)
    section_of_id = tf.zeros_like(held_ids) + tf.expand_dims(section_of_key, 1)
    sections = tf.range(num_sections)
    ties = tf.fill([num_sections], first_id(speller.codec, "tie"))

    ids = tf.concat([tf.reshape(held_ids, [-1]), ties], 0)
    section = tf.concat([tf.reshape(section_of_id, [-1]), sections], 0)
    order = graph.order(section)
    return tf.gather(ids, order), graph.count_below(tf.gather(section, order), sections), order
