"""The seqio feature converter for an encoder-decoder with continuous inputs."""

from typing import Any, ClassVar

import seqio
import tensorflow as tf

__all__ = ["ContinuousInputsEncDecFeatureConverter"]

_FRAMES_SPEC = seqio.FeatureConverter.FeatureSpec(dtype=tf.float32, rank=2)


class ContinuousInputsEncDecFeatureConverter(seqio.EncDecFeatureConverter):
    """Pads a task's `inputs` and `targets`, and gives them the names that T5X's models read.

    `inputs` become `encoder_input_tokens`, float32 [frames, depth]. `targets` become three int32
    [tokens] vectors: `decoder_target_tokens`, `decoder_input_tokens` (the same, one place later)
    and `decoder_loss_weights` (0 on padding).

    Args:
        pack: Must be False, since seqio can pack only tokens.
        **kwargs: The other arguments of `seqio.FeatureConverter`, such as `bos_id`.

    Raises:
        ValueError: `pack` is set.
    """

    TASK_FEATURES: ClassVar = {
        **seqio.EncDecFeatureConverter.TASK_FEATURES,
        "inputs": _FRAMES_SPEC,
    }
    MODEL_FEATURES: ClassVar = {
        **seqio.EncDecFeatureConverter.MODEL_FEATURES,
        "encoder_input_tokens": _FRAMES_SPEC,
    }

    def __init__(self, pack: bool = False, **kwargs: Any) -> None:
        if pack:
            raise ValueError("seqio cannot pack frames of audio; use pack=False")
        super().__init__(pack=False, **kwargs)
