"""Starts TensorFlow without its noise, and checks that T5X or JAX is installed."""

import contextlib
import importlib.util
import os
import sys
from collections.abc import Iterator, Sequence

from mt3_events.base.errors import InputError

_STDERR_DESCRIPTOR = 2
_ONLY_FATAL_MESSAGES = "3"
_NO_GPUS = "-1"
_MODULES_FROM_GITHUB = ("t5x", "airio", "jestimator")
_MODULES_OF_MODEL_EXTRA = ("flax", "jax", "orbax", "tensorstore")
_MODULES_OF_TRAIN_EXTRA = ("cached_property", "fiddle", "grain", "optax")


def load_tensorflow(for_jax: bool = False) -> None:
    """Imports TensorFlow quietly, and keeps it off the GPUs, which work on data does not need.

    Args:
        for_jax: Whether the GPUs stay visible to the rest of the process, for JAX to use.
    """
    if "tensorflow" in sys.modules:
        return
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", _ONLY_FATAL_MESSAGES)
    if not for_jax:
        os.environ.setdefault("CUDA_VISIBLE_DEVICES", _NO_GPUS)
    # TensorFlow's first lines come from C++, before any log level applies.
    with _discarding_stderr():
        import tensorflow as tf

        tf.config.set_visible_devices([], "GPU")
        tf.constant(0)  # The first operation starts the runtime, which has lines of its own.


def load_t5x() -> None:
    """Prepares for importing T5X: checks that it is installed, then starts TensorFlow.

    Raises:
        InputError: T5X, or a package that it imports, is missing.
    """
    _require(
        _MODULES_FROM_GITHUB,
        remedy="T5X is not on PyPI; docs/training.md gives the commands that install it",
    )
    _require(_MODULES_OF_TRAIN_EXTRA, remedy="In the package's folder, run: pip install '.[train]'")
    load_tensorflow(for_jax=True)


def require_model_extra() -> None:
    """Raises InputError unless what transcribing needs is installed."""
    _require(_MODULES_OF_MODEL_EXTRA, remedy="In the package's folder, run: pip install '.[model]'")


def _require(modules: Sequence[str], remedy: str) -> None:
    """Raises InputError if any of the modules is not installed. It imports none of them."""
    missing = [name for name in modules if importlib.util.find_spec(name) is None]
    if missing:
        raise InputError(f"This needs {', '.join(missing)}. {remedy}")


@contextlib.contextmanager
def _discarding_stderr() -> Iterator[None]:
    """Discards all that is written to standard error, by C++ as well as by Python."""
    sys.stderr.flush()
    original_stderr = os.dup(_STDERR_DESCRIPTOR)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), _STDERR_DESCRIPTOR)
        yield
    finally:
        os.dup2(original_stderr, _STDERR_DESCRIPTOR)
        os.close(original_stderr)
