"""The last steps of a task: the ids that a model learns, and what to do if they are too many."""

from collections.abc import Mapping

import seqio
import tensorflow as tf

from mt3_events.preprocessors import graph, python_steps
from mt3_events.sampling.stream.task_streams import TaskStreams

# What the steps hand each other on the way from notes to targets.
_WORKING_FEATURES = {
    "input_event_start_indices",
    "input_event_end_indices",
    "input_state_event_indices",
    "state_events",
}


@graph.preprocessor
def tokenize_and_append_eos(
    features: graph.Example, output_features: Mapping[str, seqio.Feature]
) -> graph.Example:
    """Turns the event ids in `targets` into the vocabulary's, with any merges, and ends them.

    This is a preprocessor: call it with a dataset, and it is applied to each example. seqio's step
    of this name keeps 256 examples in flight, and cannot be fused with its neighbours.

    Args:
        features: An example whose `targets` is a vector of the codec's ids.
        output_features: The task's, which seqio passes. Those of `targets` have the vocabulary.

    Returns:
        The example with a model's ids, and without the indices and state of earlier steps.
    """
    feature = output_features["targets"]
    targets = feature.vocabulary.encode_tf(features["targets"])
    if feature.add_eos:
        targets = tf.concat([targets, [feature.vocabulary.eos_id]], 0)
    kept = {key: value for key, value in features.items() if key not in _WORKING_FEATURES}
    return kept | {"targets": targets}


@graph.preprocessor
def prepend_request(features: graph.Example) -> graph.Example:
    """Puts the `request`, which is empty if all instruments are wanted, before the targets."""
    return features | {"targets": tf.concat([features["request"], features["targets"]], 0)}


def handle_too_long_fn(streams: TaskStreams) -> graph.Preprocessor:
    """Makes the preprocessor that refuses too long targets in training, where seqio would cut them.

    In evaluation it counts them, since the scores use the notes instead. With `skip_too_long` the
    stream has drawn others already, so it only counts and drops those that a user's steps lengthen.

    Args:
        streams: Those of the task.

    Returns:
        A function of a dataset and the `sequence_length`, which returns a dataset.
    """
    options = streams.options
    too_long = streams.too_long

    def handle_too_long(
        dataset: tf.data.Dataset, sequence_length: Mapping[str, int] | None = None
    ) -> tf.data.Dataset:
        limit = (sequence_length or {}).get("targets")
        if limit is None:
            return dataset

        def refuse(features: graph.Example) -> graph.Example:
            length = tf.size(features["targets"])
            message = too_long.refusal(limit, features.get("index", "?"), length)
            targets = graph.checked(features["targets"], length <= limit, *message)
            return features | {"targets": targets}

        def count() -> dict[str, bool]:
            (too_long.add_skipped if options.is_training else too_long.add_cut)(limit)
            return {"is_kept": not options.is_training}

        def is_kept(features: graph.Example) -> tf.Tensor:
            specs = {"is_kept": tf.TensorSpec([], tf.bool)}
            return tf.cond(
                tf.size(features["targets"]) <= limit,
                lambda: True,
                lambda: python_steps.call(count, [], specs, stateful=True)["is_kept"],
            )

        if options.is_training and not options.skip_too_long:
            return graph.preprocessor(refuse)(dataset)
        return dataset.filter(graph.unconverted(is_kept))

    return handle_too_long
