"""Starts TensorFlow without its noise."""

import os
import sys


def load_tensorflow() -> None:
    """Imports it for work on data, which needs no GPU."""
    if "tensorflow" in sys.modules:
        return
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("CUDA_VISIBLE_DEVICES", "-1")
    # The first lines come from C++ before any log level applies.
    sys.stderr.flush()
    saved = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        import tensorflow as tf

        tf.constant(0)
    finally:
        os.dup2(saved, 2)
        os.close(saved)
