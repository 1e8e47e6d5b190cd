"""Makes a training example louder or softer."""

import tensorflow as tf

from mt3_events.preprocessors import graph


def gain_fn(max_decibels: float) -> graph.Preprocessor:
    """Returns a preprocessor that scales the audio by a uniform draw of up to ±`max_decibels`."""

    def apply_gain(example: graph.Example, seed: tf.Tensor) -> graph.Example:
        decibels = tf.random.stateless_uniform([], seed, -max_decibels, max_decibels)
        decibels *= tf.cast(example["in_training"], tf.float32)  # Validation gets 0 dB.
        amplitude = 10 ** (decibels / 20)
        return example | {"inputs": example["inputs"] * amplitude}

    return graph.preprocessor(apply_gain, num_seeds=1)
