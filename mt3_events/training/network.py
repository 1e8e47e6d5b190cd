"""MT3's network: T5X's T5.1.1 layers, with frames as the input and sinusoids for the positions.

The modules have the names that their weights have in MT3's checkpoints.
`decoding/cached_network.py` is the same network for decoding, so a change here is needed there too.
"""

from typing import Any

import jax
import jax.numpy as jnp
from flax import linen as nn
from t5x.examples.t5 import layers
from t5x.examples.t5 import network as t5

from mt3_events.audio.framing import log_mel_of_marked
from mt3_events.audio.mel_filters import MT3_SPECTROGRAM, SpectrogramConfig
from mt3_events.training.decoding import harmonic_front
from mt3_events.training.decoding.cached_network import sinusoids

_TIME_AXIS = -2


def _no_relative_bias(*_: Any) -> None:
    """Takes the place of T5's relative position bias, which MT3 does without."""


def _dropout(config: t5.T5Config, values: jax.Array, deterministic: bool) -> jax.Array:
    """Drops the same features at every position, and casts to the network's dtype."""
    dropout = nn.Dropout(config.dropout_rate, broadcast_dims=(_TIME_AXIS,))
    return dropout(values, deterministic).astype(config.dtype)


class HarmonicFront(nn.Module):
    """Holds the weights of `harmonic_front`."""

    channels: int
    spectrogram_config: SpectrogramConfig

    @nn.compact
    def __call__(self, log_mel: jax.Array) -> jax.Array:
        """Turns log-mel frames [batch, frames, bins] into values for each pitch."""
        weights = {}
        for name, shape in harmonic_front.weight_shapes(self.channels).items():
            is_bias = name.endswith("bias")
            initial = nn.initializers.zeros if is_bias else nn.initializers.lecun_normal()
            weights[name] = layers.param_with_axes(name, initial, shape, axes=("embed", "mlp"))
        return harmonic_front.apply(weights, log_mel, self.spectrogram_config)


class Encoder(nn.Module):
    """Projects frames to the network's width, and passes them through T5's encoder layers."""

    config: t5.T5Config
    harmonic_channels: int
    spectrogram_config: SpectrogramConfig

    @nn.compact
    def __call__(self, frames: jax.Array, deterministic: bool) -> jax.Array:
        """Turns log-mel frames [batch, frames, bins] into [batch, frames, emb_dim]."""
        config = self.config
        if self.harmonic_channels:
            front = HarmonicFront(self.harmonic_channels, self.spectrogram_config, name="harmonics")
            frames = front(frames)
        projection = layers.DenseGeneral(
            config.emb_dim,
            dtype=config.dtype,
            kernel_init=nn.initializers.lecun_normal(),
            kernel_axes=("vocab", "embed"),
            name="continuous_inputs_projection",
        )
        hidden = projection(frames) + sinusoids(frames.shape[1], config.emb_dim)
        hidden = _dropout(config, hidden, deterministic)
        for number in range(config.num_encoder_layers):
            layer = t5.EncoderLayer(config, _no_relative_bias, name=f"layers_{number}")
            hidden = layer(hidden, encoder_mask=None, deterministic=deterministic)
        hidden = layers.LayerNorm(dtype=config.dtype, name="encoder_norm")(hidden)
        return nn.Dropout(config.dropout_rate)(hidden, deterministic)


class Decoder(nn.Module):
    """Embeds the tokens so far, and passes them through T5's decoder layers."""

    config: t5.T5Config

    @nn.compact
    def __call__(
        self,
        encoded: jax.Array,
        decoder_input_tokens: jax.Array,
        decoder_positions: None,
        **options: Any,
    ) -> jax.Array:
        """Gives the logits of the token that follows each token.

        Args:
            encoded: The encoder's output, [batch, frames, emb_dim].
            decoder_input_tokens: [batch, tokens], or [batch, 1] when decoding token by token.
            decoder_positions: Unused. T5X gives them only for packed examples.
            **options: What T5X passes to its decoder layers: the masks, `deterministic`, `decode`
                and `max_decode_length`.

        Returns:
            [batch, tokens, vocab_size].
        """
        config = self.config
        deterministic = options["deterministic"]
        embedding = layers.Embed(
            config.vocab_size,
            config.emb_dim,
            dtype=config.dtype,
            embedding_init=nn.initializers.normal(1.0),
            one_hot=True,
            name="token_embedder",
        )
        length = options["max_decode_length"] or decoder_input_tokens.shape[1]
        positions = jnp.asarray(sinusoids(length, config.emb_dim))
        if options["decode"]:
            # Tokens come one a call, so the cache counts them. It starts at -1 because the first
            # call only makes the cache. T5X's beam search reorders every entry of the cache but
            # those of a few fixed names, of which this is one.
            index = self.variable("cache", "position_embedder_index", lambda: jnp.int32(-1))
            positions = positions[index.value]
            index.value += 1

        hidden = embedding(decoder_input_tokens.astype(jnp.int32)) + positions
        hidden = _dropout(config, hidden, deterministic)
        for number in range(config.num_decoder_layers):
            layer = t5.DecoderLayer(config, _no_relative_bias, name=f"layers_{number}")
            hidden = layer(hidden, encoded, **options)
        hidden = layers.LayerNorm(dtype=config.dtype, name="decoder_norm")(hidden)
        to_logits = layers.DenseGeneral(
            config.vocab_size, kernel_axes=("embed", "vocab"), name="logits_dense"
        )
        return to_logits(_dropout(config, hidden, deterministic))


class Transformer(t5.Transformer):
    """The whole network. It attends to every frame, padding included, as MT3 was trained to.

    Attributes:
        log_mel_in_model: Whether the frames are raw audio, whose log-mel is computed here.
        spectrogram_config: The settings of that log-mel.
        harmonic_channels: The width of the encoder's harmonic front, or 0 for none.
    """

    log_mel_in_model: bool = False
    spectrogram_config: SpectrogramConfig = MT3_SPECTROGRAM
    harmonic_channels: int = 0

    def setup(self) -> None:
        """Makes the encoder and the decoder."""
        self.encoder = Encoder(self.config, self.harmonic_channels, self.spectrogram_config)
        self.decoder = Decoder(self.config)

    def encode(
        self, frames: jax.Array, encoder_segment_ids: None = None, enable_dropout: bool = True
    ) -> jax.Array:
        """Turns frames [batch, frames, depth] into [batch, frames, emb_dim]."""
        if self.log_mel_in_model:
            with jax.default_matmul_precision("highest"):  # Accelerators would use fewer bits.
                frames = log_mel_of_marked(jnp.asarray(frames), self.spectrogram_config)
        return self.encoder(frames, deterministic=not enable_dropout)

    def decode(self, encoded: jax.Array, frames: jax.Array, *args: Any, **kwargs: Any) -> jax.Array:
        """Returns the logits, [batch, tokens, vocab_size]. Further arguments are T5X's."""
        # T5 expects input tokens here, and masks those that are 0. Ones mask nothing.
        unmasked_inputs = jnp.ones(frames.shape[:2])
        return super().decode(encoded, unmasked_inputs, *args, **kwargs)
