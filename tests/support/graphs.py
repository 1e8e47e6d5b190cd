"""Runs preprocessors on single examples."""

import functools

import numpy as np
import tensorflow as tf


def chain(steps, dataset):
    return functools.reduce(lambda ds, step: step(ds), steps, dataset)


def run(steps, **features):
    return next(chain(steps, tf.data.Dataset.from_tensors(features)).as_numpy_iterator())


def compiled(steps, **specs):
    """Returns `run` for these steps, traced once so that property tests are quick."""

    @tf.function(input_signature=[specs], autograph=False)
    def function(features):
        return chain(steps, tf.data.Dataset.from_tensors(features)).get_single_element()

    def call(**features):
        given = {key: tf.constant(value, specs[key].dtype) for key, value in features.items()}
        return {key: value.numpy() for key, value in function(given).items()}

    return call


def vector(dtype=tf.int32):
    return tf.TensorSpec([None], dtype)


def padded(tracks):
    width = max(map(len, tracks))
    return np.array([[*track, *[0] * (width - len(track))] for track in tracks], np.int32)
