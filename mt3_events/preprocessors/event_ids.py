"""The event codec as a preprocessor: types and values to ids, and back."""

import numpy as np
import tensorflow as tf

from mt3_events.event_codec import Codec
from mt3_events.preprocessors import graph


def _table(codec: Codec) -> tuple[list[str], np.ndarray]:
    """Returns the types, and the first id and the least and greatest value of each."""
    ranges = codec.event_ranges
    rows = [(codec.event_type_range(r.type)[0], r.min_value, r.max_value) for r in ranges]
    return [r.type for r in ranges], np.array(rows, np.int32)


def events_to_ids_fn(codec: Codec, feature_key: str = "targets") -> graph.Preprocessor:
    """Returns a preprocessor that replaces `event_types` and `event_values` with ids.

    A type is a name, or its position in `codec.event_ranges`. An unknown type or a value out of
    range is an error.
    """
    names, table = _table(codec)
    table = np.vstack([table, np.array([0, 1, 0], np.int32)])  # No value fits an unknown type.
    allowed = ", ".join(f"{r.type} {r.min_value}-{r.max_value}" for r in codec.event_ranges)

    def events_to_ids(features: graph.Example) -> graph.Example:
        features = dict(features)
        given, values = features.pop("event_types"), graph.int32(features.pop("event_values"))
        if given.dtype == tf.string:
            matches = tf.equal(given[..., None], names)
            found = tf.argmax(matches, -1, tf.int32)
            types = tf.where(tf.reduce_any(matches, -1), found, len(names))
        else:
            types = tf.where(given < 0, len(names), tf.minimum(graph.int32(given), len(names)))
        first, low, high = tf.unstack(tf.gather(table, types), axis=-1)
        bad = tf.where((values < low) | (values > high))
        features[feature_key] = graph.checked(
            first + values - low,
            tf.size(bad) == 0,
            f"The codec has {allowed}. These types and values are not in it:",
            tf.gather_nd(given, bad),
            tf.gather_nd(values, bad),
        )
        return features

    return graph.preprocessor(events_to_ids)


def ids_to_events_fn(codec: Codec, feature_key: str = "targets") -> graph.Preprocessor:
    """Returns a preprocessor that adds the `event_types` (names) and `event_values` of ids.

    An id outside the codec has the type `invalid`, and itself as its value.
    """
    names, table = _table(codec)
    first, low, _ = table.T
    edges = np.append(first, codec.num_classes).astype(np.int32)
    offsets = np.concatenate([[0], low - first, [0]]).astype(np.int32)

    def ids_to_events(features: graph.Example) -> graph.Example:
        ids = graph.int32(features[feature_key])
        block = tf.reduce_sum(graph.int32(ids[..., None] >= edges), -1)
        return features | {
            "event_types": tf.gather(["invalid", *names, "invalid"], block),
            "event_values": ids + tf.gather(offsets, block),
        }

    return graph.preprocessor(ids_to_events)
