"""T5X's T5.1.1 layers, with frames as the input and sinusoids for the positions.

The modules' names are those in MT3's checkpoints.
"""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import linen as nn
from t5x.examples.t5 import layers
from t5x.examples.t5 import network as t5

from mt3_events.audio.log_mel import log_mel


def _sinusoids(length: int, width: int) -> np.ndarray:
    angles = np.outer(np.arange(length), np.geomspace(1, 1e-4, width // 2))
    return np.concatenate([np.sin(angles), np.cos(angles)], axis=1, dtype=np.float32)


def _no_bias(*_: Any) -> None:
    """Stands in for T5's relative positions."""


def _dropout(config: t5.T5Config, values: jax.Array, deterministic: bool) -> jax.Array:
    shared_in_time = nn.Dropout(config.dropout_rate, broadcast_dims=(-2,))
    return shared_in_time(values, deterministic).astype(config.dtype)


class Encoder(nn.Module):
    config: t5.T5Config

    @nn.compact
    def __call__(self, frames: jax.Array, deterministic: bool) -> jax.Array:
        config = self.config
        projection = layers.DenseGeneral(
            config.emb_dim,
            dtype=config.dtype,
            kernel_init=nn.initializers.lecun_normal(),
            kernel_axes=("vocab", "embed"),
            name="continuous_inputs_projection",
        )
        x = projection(frames) + _sinusoids(frames.shape[1], config.emb_dim)
        x = _dropout(config, x, deterministic)
        for number in range(config.num_encoder_layers):
            x = t5.EncoderLayer(config, _no_bias, name=f"layers_{number}")(x, None, deterministic)
        x = layers.LayerNorm(dtype=config.dtype, name="encoder_norm")(x)
        return nn.Dropout(config.dropout_rate)(x, deterministic)


class Decoder(nn.Module):
    config: t5.T5Config

    @nn.compact
    def __call__(
        self,
        encoded: jax.Array,
        decoder_input_tokens: jax.Array,
        decoder_positions: None,
        **options: Any,
    ) -> jax.Array:
        config, deterministic = self.config, options["deterministic"]
        embedding = layers.Embed(
            config.vocab_size,
            config.emb_dim,
            dtype=config.dtype,
            embedding_init=nn.initializers.normal(1.0),
            one_hot=True,
            name="token_embedder",
        )
        length = options["max_decode_length"] or decoder_input_tokens.shape[1]
        positions = jnp.asarray(_sinusoids(length, config.emb_dim))
        if options["decode"]:
            # The first call only makes the cache. T5X's search leaves an index of this name alone.
            index = self.variable("cache", "position_embedder_index", lambda: jnp.int32(-1))
            positions = positions[index.value]
            index.value += 1
        y = embedding(decoder_input_tokens.astype(jnp.int32)) + positions
        y = _dropout(config, y, deterministic)
        for number in range(config.num_decoder_layers):
            y = t5.DecoderLayer(config, _no_bias, name=f"layers_{number}")(y, encoded, **options)
        y = layers.LayerNorm(dtype=config.dtype, name="decoder_norm")(y)
        output = layers.DenseGeneral(
            config.vocab_size, kernel_axes=("embed", "vocab"), name="logits_dense"
        )
        return output(_dropout(config, y, deterministic))


class Transformer(t5.Transformer):
    """Attends to every frame, padding included, as MT3 was trained to."""

    log_mel_in_model: bool = False

    def setup(self) -> None:
        self.encoder, self.decoder = Encoder(self.config), Decoder(self.config)

    def encode(
        self, frames: jax.Array, encoder_segment_ids: None = None, enable_dropout: bool = True
    ) -> jax.Array:
        if self.log_mel_in_model:
            with jax.default_matmul_precision("highest"):  # Accelerators would use fewer bits.
                frames = log_mel(jnp.asarray(frames))
        return self.encoder(frames, deterministic=not enable_dropout)

    def decode(self, encoded: jax.Array, frames: jax.Array, *args: Any, **kwargs: Any) -> jax.Array:
        return super().decode(encoded, jnp.ones(frames.shape[:2]), *args, **kwargs)
