"""Runs Python inside a `tf.data` stream, and lets the process end safely afterwards."""

import atexit
import math
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import DTypeLike

# TensorFlow's threads that are in Python, and an event that is set whenever one leaves it.
_RUNNING_THREADS: set[int] = set()
_PYTHON_HAS_RUN = threading.Event()
# At exit, those threads count as stopped once none has for this long.
_QUIET_SECONDS = 0.5
_LONGEST_WAIT_SECONDS = 30
_TENSOR_ALIGNMENT = 64


def call(
    function: Callable[..., Mapping[str, Any]],
    arguments: Sequence[tf.Tensor],
    specs: Mapping[str, tf.TensorSpec],
    stateful: bool = False,
) -> dict[str, tf.Tensor]:
    """Calls a function of NumPy arrays from a graph. `specs` describes the arrays it returns."""

    def run(*arrays: Any) -> list[Any]:
        _RUNNING_THREADS.add(threading.get_ident())
        try:
            results = function(*arrays)
        finally:
            _PYTHON_HAS_RUN.set()
            _RUNNING_THREADS.discard(threading.get_ident())
        return [results[key] for key in specs]

    dtypes = [spec.dtype for spec in specs.values()]
    outputs = tf.numpy_function(run, arguments, dtypes, stateful=stateful)
    tensors = dict(zip(specs, tf.nest.flatten(outputs), strict=True))  # One output is no list.
    for key, tensor in tensors.items():
        tensor.set_shape(specs[key].shape)
    return tensors


def empty(shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
    """Returns an array whose memory is aligned as a tensor's, so TensorFlow need not copy it."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.empty(size + _TENSOR_ALIGNMENT, np.uint8)
    first = -memory.__array_interface__["data"][0] % _TENSOR_ALIGNMENT
    return memory[first : first + size].view(dtype).reshape(shape)


@atexit.register
def _wait_for_threads() -> None:
    """Holds up Python's exit until TensorFlow's threads have stopped reading ahead.

    A thread that enters Python while it shuts down hangs or aborts the process. With nothing
    consumed any more, the threads stop once their buffers are full.
    """
    deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
    while (_RUNNING_THREADS or _PYTHON_HAS_RUN.is_set()) and time.monotonic() < deadline:
        _PYTHON_HAS_RUN.clear()
        time.sleep(_QUIET_SECONDS)
