"""Gives targets to examples that have none."""

import tensorflow as tf

from mt3_events.preprocessors import graph


@graph.preprocessor
def add_dummy_targets(ex: graph.Example) -> graph.Example:
    """Adds empty targets, which a feature converter needs even for audio that is to be transcribed.

    This is a preprocessor: call it with a dataset, and it is applied to each example.

    Args:
        ex: Any example.

    Returns:
        The example, with an int32 vector of no ids as its `targets`.
    """
    return ex | {"targets": tf.zeros([0], tf.int32)}
