"""The transcription model, in the form that T5X trains and runs."""

import functools
from collections.abc import Mapping
from typing import Any

import jax
import jax.numpy as jnp
import seqio
from flax import traverse_util
from t5x import losses, models
from t5x.examples.t5.network import T5Config

from mt3_events import vocabularies
from mt3_events.base.errors import InputError
from mt3_events.feature_converters import ContinuousInputsEncDecFeatureConverter
from mt3_events.preprocessors.vocabulary.merged_vocabulary import vocabulary_for
from mt3_events.tokens.requests import closing_id
from mt3_events.training import length_groups, t5x_overrides
from mt3_events.training.network import Transformer
from mt3_events.training.settings import ModelSettings

__all__ = ["TranscriptionModel"]


class TranscriptionModel(models.EncoderDecoderModel):
    """MT3's encoder-decoder, from frames of audio to event tokens, as a T5X model.

    Args:
        settings: The size of the network, the lengths, and the tokens, which give the vocabulary.
        optimizer_def: A T5X optimizer, such as `t5x.adafactor.Adafactor()`. Only training needs it.
        cut_padding: Whether a training step runs the decoder on groups of rows, each cut to a
            length that holds its targets. The loss and the gradient are those of the padded step.
        **options: Further arguments of T5X's `EncoderDecoderModel`, such as `z_loss`,
            `label_smoothing` and `decode_fn`.

    Attributes:
        settings: The settings that it was made with.
    """

    FEATURE_CONVERTER_CLS = ContinuousInputsEncDecFeatureConverter

    def __init__(
        self,
        settings: ModelSettings,
        optimizer_def: Any = None,
        *,
        cut_padding: bool = True,
        **options: Any,
    ) -> None:
        # Every run, whatever its gin files, makes its model before it opens a checkpoint.
        t5x_overrides.install()
        self.settings = settings
        self._cut_padding = cut_padding
        tokens = settings.tokens
        vocabulary = vocabulary_for(tokens)
        self.FEATURE_CONVERTER_CLS = functools.partial(  # type: ignore[assignment]
            ContinuousInputsEncDecFeatureConverter, request_end=closing_id(tokens.codec)
        )
        config = _network_config(settings, vocabularies.num_embeddings(vocabulary))
        super().__init__(
            module=Transformer(
                config,
                settings.log_mel_in_model,
                settings.spectrogram_config,
                settings.harmonic_channels,
            ),
            input_vocabulary=seqio.PassThroughVocabulary(0),  # The inputs are not tokens.
            output_vocabulary=vocabulary,
            optimizer_def=optimizer_def,
            **options,
        )

    def loss_fn(
        self, params: Any, batch: Mapping[str, jax.Array], dropout_rng: jax.Array | None
    ) -> tuple[jax.Array, Any]:
        """Computes a batch's loss, at the cost of its tokens and not of its padding.

        Args:
            params: The weights.
            batch: The feature converter's arrays.
            dropout_rng: A JAX random key. None turns dropout off.

        Returns:
            The loss, and T5X's usual metrics.
        """
        targets = batch["decoder_target_tokens"]
        batch_size, limit = targets.shape
        if not self._cut_padding or len(length_groups.cut_lengths(limit)) == 1:
            return super().loss_fn(params, batch, dropout_rng)

        factor, weights = losses.get_loss_normalizing_factor_and_weights(
            self._loss_normalizing_factor, batch
        )
        if weights is None:
            weights = jnp.ones(targets.shape)
        encoder_rng, decoder_rng = _split(dropout_rng)
        frames = batch["encoder_input_tokens"]
        encoded = self._apply(params, encoder_rng, self.module.encode, frames)
        matters = (targets != 0) | (weights != 0)
        total, z_loss, is_right = length_groups.summed_losses(
            self._decoder_losses,
            {"decoder": params["decoder"]},
            encoded,
            {"inputs": batch["decoder_input_tokens"], "targets": targets, "weights": weights},
            row_lengths=jnp.max(matters * jnp.arange(1, limit + 1), axis=1),
            count=length_groups.num_groups(batch_size, jax.device_count()),
            dropout_rng=decoder_rng,
        )
        if factor is not None:
            total /= factor
            z_loss /= factor
        # T5X needs logits only for the accuracy. These have class 1 on top where a token is right.
        metrics = models.compute_base_metrics(
            logits=jax.nn.one_hot(is_right.astype(jnp.int32), 2),
            targets=jnp.ones_like(targets),
            mask=weights,
            loss=total,
            z_loss=z_loss,
            segment_ids={
                "encoder_input_tokens": frames != 0,
                "decoder_target_tokens": targets != 0,
            },
        )
        return total, metrics

    def _decoder_losses(
        self, params: Any, encoded: jax.Array, rows: length_groups.Rows, rng: jax.Array | None
    ) -> length_groups.Losses:
        targets = rows["targets"]
        # `decode` takes the frames only for their number, which `encoded` has too.
        logits = self._apply(
            params, rng, self.module.decode, encoded, encoded, rows["inputs"], targets
        )
        total, z_loss, _ = losses.compute_weighted_cross_entropy(
            logits, targets, rows["weights"], self._label_smoothing, self._z_loss
        )
        return length_groups.Losses(total, z_loss, logits.argmax(axis=-1) == targets)

    def _apply(self, params: Any, rng: jax.Array | None, method: Any, *arrays: jax.Array) -> Any:
        """Calls one of the network's methods, with dropout if there is a key."""
        rngs = None if rng is None else {"dropout": rng}
        return self.module.apply(
            {"params": params}, *arrays, enable_dropout=rng is not None, rngs=rngs, method=method
        )

    def input_shapes(self, batch_size: int) -> dict[str, tuple[int, ...]]:
        """Gives the shapes of the arrays in a batch.

        Args:
            batch_size: The number of segments in the batch.

        Returns:
            [batch_size, frames, depth] as `encoder_input_tokens` and [batch_size, tokens] as
            `decoder_input_tokens`. By default the depth is 512 log-mel bins. With
            `log_mel_in_model` it is 129: a frame's 128 samples, and a mark that tells audio
            from padding.
        """
        lengths = self.settings.lengths
        return {
            "encoder_input_tokens": (batch_size, lengths["inputs"], self._frame_depth),
            "decoder_input_tokens": (batch_size, lengths["targets"]),
        }

    def check_weights(self, params: Any) -> None:
        """Checks that restored weights have the shapes that this model's settings give.

        Orbax restores arrays of any shape without complaint, so nothing else would notice.

        Args:
            params: The weights, as the nested mapping in a T5X train state's `params`.

        Raises:
            InputError: A weight is missing or has another shape.
        """
        initialize = functools.partial(
            self.get_initial_variables, input_shapes=self.input_shapes(1)
        )
        expected_params = jax.eval_shape(initialize, jax.random.key(0))["params"]
        restored = traverse_util.flatten_dict(params, sep="/")
        for name, expected in traverse_util.flatten_dict(expected_params, sep="/").items():
            shape = getattr(restored.get(name), "shape", None)
            if shape != expected.shape:
                raise InputError(
                    f"The checkpoint has other settings: its {name} is {shape}, "
                    f"not {expected.shape}"
                )

    def get_initial_variables(
        self, rng: Any, input_shapes: Mapping[str, Any], input_types: Any = None
    ) -> Any:
        """Draws the weights of an untrained model.

        Args:
            rng: A JAX random key.
            input_shapes: The shapes of a batch: [batch, frames, depth] as `encoder_input_tokens`
                and [batch, tokens] as `decoder_input_tokens`.
            input_types: The dtypes under the same names. By default they are float32.

        Returns:
            Flax's variables, with the weights under `params`.

        Raises:
            ValueError: The frames are raw audio and the model takes log-mel bins, or the reverse.
        """
        depth = input_shapes["encoder_input_tokens"][-1]
        if depth != self._frame_depth:
            raise ValueError(
                f"The model takes frames of {self._frame_depth} values, not {depth}. "
                "Its log_mel_in_model must equal the task's raw_frames"
            )
        return super().get_initial_variables(rng, input_shapes, input_types)

    @property
    def _frame_depth(self) -> int:
        """The number of values in one frame of the input."""
        config = self.settings.spectrogram_config
        return config.hop_width + 1 if self.settings.log_mel_in_model else config.num_mel_bins


def _split(rng: jax.Array | None) -> tuple[jax.Array | None, jax.Array | None]:
    if rng is None:
        return None, None
    first, second = jax.random.split(rng)
    return first, second


def _network_config(settings: ModelSettings, vocab_size: int) -> T5Config:
    """Describes the network to T5X's layers."""
    return T5Config(
        vocab_size=vocab_size,
        dtype=settings.dtype,
        emb_dim=settings.emb_dim,
        num_heads=settings.num_heads,
        head_dim=settings.head_dim,
        mlp_dim=settings.mlp_dim,
        num_encoder_layers=settings.num_encoder_layers,
        num_decoder_layers=settings.num_decoder_layers,
        mlp_activations=settings.mlp_activations,
        dropout_rate=settings.dropout_rate,
    )
