"""Transcribes audio files with a trained model."""

import dataclasses
import functools
import itertools
import os
from collections.abc import Iterator

import jax
import numpy as np
from t5x import partitioning, utils

from mt3_events.audio import audio_files, log_mel
from mt3_events.base.errors import InputError, check_count, printable
from mt3_events.base.progress import bar
from mt3_events.notes import timing
from mt3_events.pipeline.evaluation import before_eos
from mt3_events.tokens.decoder import DecodedNotes, decode
from mt3_events.tokens.encodings import get_encoding
from mt3_events.tokens.note_codec import build_codec
from mt3_events.training import model_dir, runs
from mt3_events.training.models import TranscriptionModel

__all__ = ["Transcriber"]


class Transcriber:
    """A restored model. Call it with an audio file, of which it holds one batch at a time.

    Args:
        path: A model directory, whose latest checkpoint is used, or one checkpoint.
        preset: As for `read_settings`.
        batch_size: The segments that are transcribed at once.

    Attributes:
        num_unfinished: How many segments so far have reached the target length with no EOS.
    """

    def __init__(
        self, path: str | os.PathLike[str], preset: str | None = None, batch_size: int = 8
    ) -> None:
        check_count("batch_size", batch_size)
        checkpoint = model_dir.find_checkpoint(path)
        settings = dataclasses.replace(model_dir.read_settings(path, preset), log_mel_in_model=True)
        self._model = model = TranscriptionModel(settings)
        self._shapes = model.input_shapes(batch_size)
        self._params = restore(model, checkpoint)
        self._predict = jax.jit(model.predict_batch)
        self.num_unfinished = 0

    def __call__(self, path: str | os.PathLike[str], progress: bool = False) -> DecodedNotes:
        settings = self._model.settings
        frames, encoding = settings.lengths["inputs"], get_encoding(settings.encoding)
        total = -((2 - audio_files.audio_length(path)) // (frames * timing.FRAME_SAMPLES))
        segments = self._segments(path)
        if progress:
            segments = bar(printable(os.path.basename(path)), "segment", segments, total)
        codec = build_codec(settings.vocab_config)
        return decode(segments, codec, frames, encoding.ties, onsets_only=not encoding.offsets)

    def _segments(self, path: str | os.PathLike[str]) -> Iterator[np.ndarray]:
        (size, frames, _), vocabulary = (
            self._shapes["encoder_input_tokens"],
            self._model.output_vocabulary,
        )
        blocks = audio_files.stream_audio(path, frames * timing.FRAME_SAMPLES)
        marked = map(functools.partial(log_mel.mark_frames, length=frames), blocks)
        while some := list(itertools.islice(marked, size)):
            batch = {
                # Filled with a real segment, since a batch lasts until its last row ends.
                "encoder_input_tokens": np.stack(some + some[-1:] * (size - len(some))),
                "decoder_input_tokens": np.zeros(self._shapes["decoder_input_tokens"], np.int32),
            }
            for ids in np.asarray(self._predict(self._params, batch))[: len(some)]:
                self.num_unfinished += vocabulary.eos_id not in ids
                yield np.array(before_eos(vocabulary.decode(ids)), np.int32)


def restore(model: TranscriptionModel, checkpoint: str) -> dict[str, jax.Array]:
    """Returns a checkpoint's weights, in either of T5X's formats."""
    partitioner = partitioning.PjitPartitioner(num_partitions=1)
    initializer = utils.TrainStateInitializer(
        None, model.get_initial_variables, model.input_shapes(1), partitioner
    )
    config = dataclasses.replace(runs.restore_config(checkpoint), strict=False, dtype="float32")
    use_orbax = model_dir.uses_orbax(checkpoint)
    try:
        state, _ = utils.create_checkpoint_manager_and_restore(
            initializer, partitioner, config, config.path, None, use_orbax=use_orbax
        )
    except (ValueError, KeyError, OSError) as error:
        cause = str(error).strip().splitlines()[0][:200]
        raise InputError(f"{checkpoint} is damaged, or has other settings: {cause}") from None
    model.check_weights(state.params)
    return state.params
