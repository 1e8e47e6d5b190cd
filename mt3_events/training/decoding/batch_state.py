"""The rows of a batch that is being decoded, with their memories on the device."""

import functools

import jax
import jax.numpy as jnp
import numpy as np

from mt3_events.training.decoding import cached_network
from mt3_events.training.decoding.cached_network import KeysAndValues, Params
from mt3_events.training.settings import ModelSettings

# The memory of tokens doubles from this, and each size is compiled once.
_LEAST_CAPACITY = 64


class CompiledNetwork:
    """The network's functions, compiled for one model's settings. Any weights can be given."""

    def __init__(self, settings: ModelSettings) -> None:
        self.settings = settings
        self.encode_into_row = jax.jit(
            functools.partial(_encode_into_row, settings), donate_argnames="of_audio"
        )
        self.step = jax.jit(
            functools.partial(cached_network.step, settings), donate_argnames="of_tokens"
        )


class BatchState:
    """Rows that each decode a segment of their own, and are each as far as they have come.

    The memory of tokens is only as long as the furthest row needs, so a step costs about what has
    been decoded.
    """

    def __init__(self, network: CompiledNetwork, params: Params, count: int) -> None:
        self._network = network
        self._params = params
        self._count = count
        self._of_audio = self._empty(network.settings.lengths["inputs"])
        self._of_tokens = self._empty(_LEAST_CAPACITY)

    def start(self, row: int, log_mel: np.ndarray) -> None:
        """Gives a row a new segment. Its old tokens are written over before any is seen."""
        self._of_audio = self._network.encode_into_row(self._params, self._of_audio, row, log_mel)

    def advance(self, tokens: np.ndarray, positions: np.ndarray) -> np.ndarray:
        """Feeds each row a token at a position, and returns the next one's log-probabilities."""
        capacity = max(1 << int(positions.max()).bit_length(), _LEAST_CAPACITY)
        if capacity != self._of_tokens[0].keys.shape[2]:
            self._of_tokens = _resized(self._of_tokens, capacity)
        log_probabilities, self._of_tokens = self._network.step(
            self._params, self._of_audio, self._of_tokens, tokens, positions
        )
        return np.asarray(log_probabilities)

    def _empty(self, length: int) -> list[KeysAndValues]:
        settings = self._network.settings
        shape = (self._count, settings.num_heads, length, settings.head_dim)
        layers = range(settings.num_decoder_layers)
        return [KeysAndValues(jnp.zeros(shape), jnp.zeros(shape)) for _ in layers]


def _encode_into_row(
    settings: ModelSettings,
    params: Params,
    of_audio: list[KeysAndValues],
    row: int,
    log_mel: jax.Array,
) -> list[KeysAndValues]:
    encoded = cached_network.encode(settings, params, log_mel)
    return jax.tree.map(lambda rows, one: rows.at[row].set(one[0]), of_audio, encoded)


@functools.partial(jax.jit, static_argnames="capacity")
def _resized(memories: list[KeysAndValues], capacity: int) -> list[KeysAndValues]:
    def resize(array: jax.Array) -> jax.Array:
        kept = array[:, :, :capacity]
        return jnp.pad(kept, [(0, 0), (0, 0), (0, capacity - kept.shape[2]), (0, 0)])

    return jax.tree.map(resize, memories)
