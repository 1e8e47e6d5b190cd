"""The event codec as a preprocessor: types and values to ids, and back."""

import numpy as np
import tensorflow as tf

from mt3_events.event_codec import Codec
from mt3_events.preprocessors import graph
from mt3_events.tokens.note_codec import first_id

# The row of `_type_table` for an unknown type. Its lowest value is above its highest, so none fits.
_UNKNOWN_TYPE_ROW = np.array([0, 1, 0], np.int32)


def events_to_ids_fn(codec: Codec, feature_key: str = "targets") -> graph.Preprocessor:
    """Makes a preprocessor that replaces `event_types` and `event_values` with ids.

    The two features have one shape. A type is a name, or its position in `codec.event_ranges`.
    Reading an example with an unknown type or a value out of range raises
    `tf.errors.InvalidArgumentError`.

    Args:
        codec: Numbers the events.
        feature_key: The feature that gets the ids, as int32 in the shape of the values.

    Returns:
        A function from dataset to dataset.
    """
    names = [event_range.type for event_range in codec.event_ranges]
    table = np.vstack([_type_table(codec), _UNKNOWN_TYPE_ROW])
    allowed = ", ".join(
        f"{event_range.type} {event_range.min_value}-{event_range.max_value}"
        for event_range in codec.event_ranges
    )

    def events_to_ids(features: graph.Example) -> graph.Example:
        features = dict(features)
        types = features.pop("event_types")
        values = graph.int32(features.pop("event_values"))
        ranges = tf.gather(table, _type_numbers(types, names))
        first_ids, min_values, max_values = tf.unstack(ranges, axis=-1)
        invalid_places = tf.where((values < min_values) | (values > max_values))
        features[feature_key] = graph.checked(
            first_ids + values - min_values,
            tf.size(invalid_places) == 0,
            f"The codec has {allowed}. These types and values are not in it:",
            tf.gather_nd(types, invalid_places),
            tf.gather_nd(values, invalid_places),
        )
        return features

    return graph.preprocessor(events_to_ids)


def ids_to_events_fn(codec: Codec, feature_key: str = "targets") -> graph.Preprocessor:
    """Makes a preprocessor that adds the `event_types` (names) and `event_values` (int32) of ids.

    An id outside the codec gets the type `invalid`, and itself as its value.

    Args:
        codec: Numbers the events.
        feature_key: The feature that holds the ids, in any shape. It is kept.

    Returns:
        A function from dataset to dataset.
    """
    first_ids, min_values, _ = _type_table(codec).T
    # The blocks of ids are the codec's, with an invalid one below them and another above.
    block_edges = np.append(first_ids, codec.num_classes).astype(np.int32)
    block_types = ["invalid", *(event_range.type for event_range in codec.event_ranges), "invalid"]
    id_to_value = np.concatenate([[0], min_values - first_ids, [0]]).astype(np.int32)

    def ids_to_events(features: graph.Example) -> graph.Example:
        ids = graph.int32(features[feature_key])
        block = tf.reduce_sum(graph.int32(ids[..., None] >= block_edges), -1)
        return features | {
            "event_types": tf.gather(block_types, block),
            "event_values": ids + tf.gather(id_to_value, block),
        }

    return graph.preprocessor(ids_to_events)


def _type_table(codec: Codec) -> np.ndarray:
    """Returns [types, 3]: the first id, the lowest value and the highest value of each type."""
    table = [
        (first_id(codec, event_range.type), event_range.min_value, event_range.max_value)
        for event_range in codec.event_ranges
    ]
    return np.array(table, np.int32)


def _type_numbers(types: tf.Tensor, names: list[str]) -> tf.Tensor:
    """Returns each type's position among the names, or `len(names)` if it is unknown."""
    unknown = len(names)
    if types.dtype != tf.string:
        return tf.where(types < 0, unknown, tf.minimum(graph.int32(types), unknown))
    matches = tf.equal(types[..., None], names)
    return tf.where(tf.reduce_any(matches, -1), tf.argmax(matches, -1, tf.int32), unknown)
