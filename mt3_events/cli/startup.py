"""Starts TensorFlow without its noise."""

import importlib.util
import os
import sys

from mt3_events.base.errors import InputError

_TRAINING_NEEDS = {
    "T5X is not on PyPI; docs/training.md gives the commands that install it": (
        "t5x",
        "airio",
        "jestimator",
    ),
    "Install them with: pip install 'mt3-events[train]'": (
        "cached_property",
        "fiddle",
        "grain",
        "optax",
    ),
}


def load_tensorflow(for_jax: bool = False) -> None:
    """Imports it for work on data, which needs no GPU. `for_jax` leaves the GPUs to JAX."""
    if "tensorflow" in sys.modules:
        return
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    if not for_jax:
        os.environ.setdefault("CUDA_VISIBLE_DEVICES", "-1")
    # The first lines come from C++ before any log level applies.
    sys.stderr.flush()
    saved = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        import tensorflow as tf

        tf.config.set_visible_devices([], "GPU")
        tf.constant(0)
    finally:
        os.dup2(saved, 2)
        os.close(saved)


def load_t5x() -> None:
    """Says what is missing, before anything slow is imported."""
    for remedy, modules in _TRAINING_NEEDS.items():
        if missing := [name for name in modules if not importlib.util.find_spec(name)]:
            raise InputError(f"This needs {', '.join(missing)}. {remedy}")
    load_tensorflow(for_jax=True)
