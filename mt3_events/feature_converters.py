"""The seqio feature converter for an encoder-decoder with continuous inputs."""

from collections.abc import Mapping
from typing import Any, ClassVar

import seqio
import tensorflow as tf

__all__ = ["ContinuousInputsEncDecFeatureConverter"]

_FRAMES_SPEC = seqio.FeatureConverter.FeatureSpec(dtype=tf.float32, rank=2)


class ContinuousInputsEncDecFeatureConverter(seqio.EncDecFeatureConverter):
    """Pads a task's `inputs` and `targets`, and gives them the names that T5X's models read.

    `inputs` become `encoder_input_tokens`, float32 [frames, depth]. `targets` become three int32
    [tokens] vectors: `decoder_target_tokens`, `decoder_input_tokens` (the same, one place later)
    and `decoder_loss_weights` (0 on padding and on a request).

    Args:
        pack: Must be False, since seqio can pack only tokens.
        request_end: The id that closes a request. It is needed only where examples have lost their
            feature `request`, as in a `seqio.Mixture` of your own.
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

    def __init__(self, pack: bool = False, request_end: int | None = None, **kwargs: Any) -> None:
        if pack:
            raise ValueError("seqio cannot pack frames of audio; use pack=False")
        super().__init__(pack=False, **kwargs)
        self._request_end = request_end

    def _convert_features(
        self, ds: tf.data.Dataset, task_feature_lengths: Mapping[str, int]
    ) -> tf.data.Dataset:
        def marked(example: dict[str, tf.Tensor]) -> dict[str, tf.Tensor]:
            targets = example["targets"]
            if self._request_end is None:
                length = tf.size(example.get("request", targets[:0]))
                in_request = tf.range(tf.size(targets)) < length
            else:
                in_request = (
                    tf.cumsum(tf.cast(targets == self._request_end, tf.int32), reverse=True) > 0
                )
            # seqio keeps no other feature, so the ids of a request travel as negative numbers.
            return {"inputs": example["inputs"], "targets": tf.where(in_request, -targets, targets)}

        def weighted(row: dict[str, tf.Tensor]) -> dict[str, tf.Tensor]:
            targets = row["decoder_target_tokens"]
            return row | {
                "decoder_target_tokens": tf.abs(targets),
                "decoder_input_tokens": tf.abs(row["decoder_input_tokens"]),
                "decoder_loss_weights": tf.cast(targets > 0, tf.int32),
            }

        return super()._convert_features(ds.map(marked), task_feature_lengths).map(weighted)
