"""MT3's network for decoding: it encodes one segment, and takes one step in every row.

This is `training/network.py` without dropout, in plain JAX and float32. Unlike T5X's layers, it
projects a segment's keys and values once, and lets each row be at its own position.
"""

import functools
import operator
from collections.abc import Mapping
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from mt3_events.training.decoding import harmonic_front
from mt3_events.training.settings import ModelSettings

Params = Mapping[str, Any]

# Of the sinusoids, in radians a position.
_HIGHEST_FREQUENCY = 1
_LOWEST_FREQUENCY = 1e-4
_NORM_EPSILON = 1e-6


class KeysAndValues(NamedTuple):
    """What one layer's attention looks at. Each is [rows, heads, positions, head_dim]."""

    keys: jax.Array
    values: jax.Array


def sinusoids(length: int, width: int) -> np.ndarray:
    """Returns the fixed embeddings of positions, [length, width]: the sines, then the cosines."""
    frequencies = np.geomspace(_HIGHEST_FREQUENCY, _LOWEST_FREQUENCY, width // 2)
    angles = np.outer(np.arange(length), frequencies)
    return np.concatenate([np.sin(angles), np.cos(angles)], axis=1, dtype=np.float32)


def encode(settings: ModelSettings, params: Params, log_mel: jax.Array) -> list[KeysAndValues]:
    """Turns one segment's [frames, bins] into each decoder layer's memory of it, as one row."""
    encoder = params["encoder"]
    frames = log_mel[None]
    if settings.harmonic_channels:
        frames = harmonic_front.apply(encoder["harmonics"], frames, settings.spectrogram_config)
    hidden = frames @ encoder["continuous_inputs_projection"]["kernel"]
    hidden += sinusoids(len(log_mel), settings.emb_dim)
    for number in range(settings.num_encoder_layers):
        layer = encoder[f"layers_{number}"]
        normed = _norm(layer["pre_attention_layer_norm"], hidden)
        memory = _remember(settings, layer["attention"], normed)
        hidden += _attend(settings, layer["attention"], normed, memory)
        hidden += _feed_forward(settings, layer, hidden)
    encoded = _norm(encoder["encoder_norm"], hidden)
    return [
        _remember(settings, layer["encoder_decoder_attention"], encoded)
        for layer in _decoder_layers(settings, params)
    ]


def step(
    settings: ModelSettings,
    params: Params,
    of_audio: list[KeysAndValues],
    of_tokens: list[KeysAndValues],
    tokens: jax.Array,
    positions: jax.Array,
) -> tuple[jax.Array, list[KeysAndValues]]:
    """Feeds each row one token.

    Args:
        settings: Those of the model.
        params: Its weights.
        of_audio: Each layer's memory of the rows' segments.
        of_tokens: Each layer's memory of the earlier tokens. It has room for `positions`.
        tokens: [rows], the last token of each row, or 0 at its start.
        positions: [rows], how many tokens came before that one.

    Returns:
        The log-probabilities of the next token, [rows, vocabulary], and the new `of_tokens`.
    """
    decoder = params["decoder"]
    capacity = of_tokens[0].keys.shape[2]
    hidden = decoder["token_embedder"]["embedding"][tokens]
    hidden = (hidden + jnp.asarray(sinusoids(capacity, settings.emb_dim))[positions])[:, None]
    is_seen = (jnp.arange(capacity) <= positions[:, None])[:, None, None]

    extended = []
    layers = _decoder_layers(settings, params)
    for layer, audio, earlier in zip(layers, of_audio, of_tokens, strict=True):
        attention = layer["self_attention"]
        normed = _norm(layer["pre_self_attention_layer_norm"], hidden)
        extended.append(_with_token(earlier, _remember(settings, attention, normed), positions))
        hidden += _attend(settings, attention, normed, extended[-1], is_seen)
        normed = _norm(layer["pre_cross_attention_layer_norm"], hidden)
        hidden += _attend(settings, layer["encoder_decoder_attention"], normed, audio)
        hidden += _feed_forward(settings, layer, hidden)
    logits = _norm(decoder["decoder_norm"], hidden[:, 0]) @ decoder["logits_dense"]["kernel"]
    return jax.nn.log_softmax(logits), extended


def _decoder_layers(settings: ModelSettings, params: Params) -> list[Params]:
    return [params["decoder"][f"layers_{n}"] for n in range(settings.num_decoder_layers)]


def _norm(weights: Params, hidden: jax.Array) -> jax.Array:
    mean_square = jnp.mean(jnp.square(hidden), axis=-1, keepdims=True)
    return hidden * jax.lax.rsqrt(mean_square + _NORM_EPSILON) * weights["scale"]


def _heads(settings: ModelSettings, weights: Params, hidden: jax.Array) -> jax.Array:
    """Projects [rows, positions, emb_dim] to [rows, heads, positions, head_dim]."""
    shape = (*hidden.shape[:2], settings.num_heads, settings.head_dim)
    return (hidden @ weights["kernel"]).reshape(shape).swapaxes(1, 2)


def _remember(settings: ModelSettings, attention: Params, hidden: jax.Array) -> KeysAndValues:
    return KeysAndValues(*(_heads(settings, attention[name], hidden) for name in ("key", "value")))


def _with_token(earlier: KeysAndValues, new: KeysAndValues, positions: jax.Array) -> KeysAndValues:
    """Writes each row's new key and value at its own position."""
    rows = jnp.arange(len(positions))
    return jax.tree.map(lambda old, one: old.at[rows, :, positions].set(one[:, :, 0]), earlier, new)


def _attend(
    settings: ModelSettings,
    attention: Params,
    hidden: jax.Array,
    memory: KeysAndValues,
    is_seen: jax.Array | None = None,
) -> jax.Array:
    """Returns attention's output. T5 does not divide the scores by the root of a head's width."""
    queries = _heads(settings, attention["query"], hidden)
    scores = jnp.einsum("rhqd,rhkd->rhqk", queries, memory.keys)
    attended = jax.nn.softmax(scores, where=is_seen) @ memory.values
    return attended.swapaxes(1, 2).reshape(*hidden.shape[:2], -1) @ attention["out"]["kernel"]


def _feed_forward(settings: ModelSettings, layer: Params, hidden: jax.Array) -> jax.Array:
    normed = _norm(layer["pre_mlp_layer_norm"], hidden)
    factors = []
    for name, activation in zip(input_names(settings), settings.mlp_activations, strict=True):
        projected = normed @ layer["mlp"][name]["kernel"]
        factors.append(
            projected if activation == "linear" else getattr(jax.nn, activation)(projected)
        )
    return functools.reduce(operator.mul, factors) @ layer["mlp"]["wo"]["kernel"]


def input_names(settings: ModelSettings) -> list[str]:
    """Returns the names of a feed-forward block's input projections, one for each activation."""
    count = len(settings.mlp_activations)
    return ["wi"] if count == 1 else [f"wi_{number}" for number in range(count)]
