"""The seqio feature converter for an encoder-decoder with continuous inputs."""

from typing import Any, ClassVar

import seqio
import tensorflow as tf

__all__ = ["ContinuousInputsEncDecFeatureConverter"]

_FRAMES = seqio.FeatureConverter.FeatureSpec(dtype=tf.float32, rank=2)
_BASE = seqio.EncDecFeatureConverter


class ContinuousInputsEncDecFeatureConverter(seqio.EncDecFeatureConverter):
    """Pads `inputs` and `targets`, and gives them the names that T5X's models read."""

    TASK_FEATURES: ClassVar = _BASE.TASK_FEATURES | {"inputs": _FRAMES}
    MODEL_FEATURES: ClassVar = _BASE.MODEL_FEATURES | {"encoder_input_tokens": _FRAMES}

    def __init__(self, pack: bool = False, **kwargs: Any) -> None:
        if pack:
            raise ValueError("seqio cannot pack frames of audio; use pack=False")
        super().__init__(pack=False, **kwargs)
