"""The T5X model."""

import dataclasses
import functools
from collections.abc import Mapping
from typing import Any

import jax
import seqio
from flax import traverse_util
from t5x import models
from t5x.examples.t5.network import T5Config

from mt3_events import vocabularies
from mt3_events.audio.log_mel import MEL_BINS, RAW_DEPTH
from mt3_events.base.errors import InputError
from mt3_events.feature_converters import ContinuousInputsEncDecFeatureConverter
from mt3_events.preprocessors.vocabulary.merged_vocabulary import vocabulary_for
from mt3_events.training.network import Transformer
from mt3_events.training.settings import ModelSettings

__all__ = ["TranscriptionModel"]


class TranscriptionModel(models.EncoderDecoderModel):
    """An encoder-decoder from frames to events.

    Args:
        settings: Gives the network and the vocabulary.
        optimizer_def: Needed for training only.
        **options: Those of T5X's `EncoderDecoderModel`, such as `z_loss` and `decode_fn`.
    """

    FEATURE_CONVERTER_CLS = ContinuousInputsEncDecFeatureConverter

    def __init__(self, settings: ModelSettings, optimizer_def: Any = None, **options: Any) -> None:
        self.settings = settings
        vocabulary = vocabulary_for(settings.vocab_config, settings.merges)
        names = vars(settings).keys() & {field.name for field in dataclasses.fields(T5Config)}
        sizes = {name: getattr(settings, name) for name in names}
        config = T5Config(vocabularies.num_embeddings(vocabulary), **sizes)
        module = Transformer(config, settings.log_mel_in_model)
        super().__init__(
            module, seqio.PassThroughVocabulary(0), vocabulary, optimizer_def, **options
        )

    def input_shapes(self, batch_size: int) -> dict[str, tuple[int, ...]]:
        lengths, raw = self.settings.lengths, self.settings.log_mel_in_model
        depth = RAW_DEPTH if raw else MEL_BINS
        return {
            "encoder_input_tokens": (batch_size, lengths["inputs"], depth),
            "decoder_input_tokens": (batch_size, lengths["targets"]),
        }

    def check_weights(self, params: Any) -> None:
        """Orbax restores arrays of any shape."""
        initial = functools.partial(self.get_initial_variables, input_shapes=self.input_shapes(1))
        wanted = jax.eval_shape(initial, jax.random.key(0))["params"]
        found = traverse_util.flatten_dict(params, sep="/")
        for name, value in traverse_util.flatten_dict(wanted, sep="/").items():
            if (shape := getattr(found.get(name), "shape", None)) != value.shape:
                raise InputError(
                    f"The checkpoint has other settings: its {name} is {shape}, not {value.shape}"
                )

    def get_initial_variables(
        self, rng: Any, input_shapes: Mapping[str, Any], input_types: Any = None
    ) -> Any:
        depth, given = self.input_shapes(1)["encoder_input_tokens"][2], input_shapes
        if given["encoder_input_tokens"][-1] != depth:
            raise ValueError(
                f"The model takes frames of {depth} values, not {given['encoder_input_tokens'][-1]}"
                ". Its log_mel_in_model must equal the task's raw_frames"
            )
        return super().get_initial_variables(rng, input_shapes, input_types)
