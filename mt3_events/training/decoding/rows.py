"""The rows of a batch that is being decoded, with their memories on the device."""

import functools

import jax
import jax.numpy as jnp
import numpy as np

from mt3_events.training.decoding import stepping
from mt3_events.training.decoding.stepping import Memory, Params
from mt3_events.training.settings import ModelSettings

# The memory of tokens doubles from this, and each size is compiled once.
_LEAST_CAPACITY = 64


class CompiledNetwork:
    """The network's functions, compiled for one model's settings. Any weights can be given."""

    def __init__(self, settings: ModelSettings) -> None:
        self.settings = settings
        self.admit = jax.jit(functools.partial(_admit, settings), donate_argnames="of_audio")
        self.step = jax.jit(functools.partial(stepping.step, settings), donate_argnames="of_tokens")


class Rows:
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
        self._of_audio = self._network.admit(self._params, self._of_audio, row, log_mel)

    def advance(self, tokens: np.ndarray, positions: np.ndarray) -> np.ndarray:
        """Feeds each row a token at a position, and returns the next one's log-probabilities."""
        capacity = max(1 << int(positions.max()).bit_length(), _LEAST_CAPACITY)
        if capacity != self._of_tokens[0].keys.shape[2]:
            self._of_tokens = _resized(self._of_tokens, capacity)
        log_probabilities, self._of_tokens = self._network.step(
            self._params, self._of_audio, self._of_tokens, tokens, positions
        )
        return np.asarray(log_probabilities)

    def _empty(self, length: int) -> list[Memory]:
        settings = self._network.settings
        shape = (self._count, settings.num_heads, length, settings.head_dim)
        layers = range(settings.num_decoder_layers)
        return [Memory(jnp.zeros(shape), jnp.zeros(shape)) for _ in layers]


def _admit(
    settings: ModelSettings, params: Params, of_audio: list[Memory], row: int, log_mel: jax.Array
) -> list[Memory]:
    encoded = stepping.encode(settings, params, log_mel)
    return jax.tree.map(lambda rows, one: rows.at[row].set(one[0]), of_audio, encoded)


@functools.partial(jax.jit, static_argnames="capacity")
def _resized(memories: list[Memory], capacity: int) -> list[Memory]:
    def resize(array: jax.Array) -> jax.Array:
        kept = array[:, :, :capacity]
        return jnp.pad(kept, [(0, 0), (0, 0), (0, capacity - kept.shape[2]), (0, 0)])

    return jax.tree.map(resize, memories)
