"""Transcribes audio files with a trained model."""

import dataclasses
import itertools
import math
import os
from collections.abc import Iterator

import jax
import numpy as np
from t5x import partitioning, utils

from mt3_events.audio import audio_files, framing
from mt3_events.base.errors import InputError, check_count, printable
from mt3_events.base.progress import bar
from mt3_events.notes import timing
from mt3_events.tokens.decoder import DecodedNotes
from mt3_events.training import model_dir, runs
from mt3_events.training.models import TranscriptionModel

__all__ = ["Transcriber"]

_MAX_CAUSE_CHARACTERS = 200


class Transcriber:
    """A trained model, restored from its checkpoint. Call it with an audio file to get the notes.

    Args:
        path: A model directory, whose latest checkpoint is used, or one checkpoint.
        preset: `mt3` or `ismir2021`, for a checkpoint of magenta/mt3, which states no settings.
            By default the settings are read from the model directory.
        batch_size: The number of segments that are transcribed at once.

    Attributes:
        num_unfinished: How many segments so far have reached the target length with no EOS. Their
            last notes may be missing.

    Raises:
        InputError: There is no checkpoint, it is damaged, its settings are missing or do not fit
            it, or `batch_size` is not a positive integer.
    """

    def __init__(
        self, path: str | os.PathLike[str], preset: str | None = None, batch_size: int = 8
    ) -> None:
        check_count("batch_size", batch_size)
        checkpoint = model_dir.find_checkpoint(path)
        settings = model_dir.read_settings(path, preset)
        # However it was trained, the model is given raw audio and computes the log-mel itself.
        self._model = TranscriptionModel(dataclasses.replace(settings, log_mel_in_model=True))
        self._params = restore(self._model, checkpoint)
        self._predict_batch = jax.jit(self._model.predict_batch)
        self._batch_size = batch_size
        self._segment_frames = settings.lengths["inputs"]
        self._spectrogram_config = settings.spectrogram_config
        self._segment_samples = timing.first_sample(
            self._segment_frames, settings.spectrogram_config
        )
        self._token_format = settings.tokens
        self.num_unfinished = 0

    def __call__(self, path: str | os.PathLike[str], progress: bool = False) -> DecodedNotes:
        """Transcribes an audio file, of which one batch is in memory at a time.

        Args:
            path: The file, with any sample rate and number of channels.
            progress: Whether to show a progress bar, if standard error is a terminal.

        Returns:
            The notes, with times in seconds. Their `invalid_events` and `dropped_events` count
            the predicted events that gave no note.

        Raises:
            InputError: The file cannot be read as audio.
        """
        num_samples = audio_files.audio_length(path)
        segments = self._predict_ids(path)
        if progress:
            num_segments = math.ceil(num_samples / self._segment_samples)
            segments = bar(printable(os.path.basename(path)), "segment", segments, num_segments)
        return self._token_format.decode_ids(
            segments, self._segment_frames, spectrogram_config=self._spectrogram_config
        )

    def _predict_ids(self, path: str | os.PathLike[str]) -> Iterator[np.ndarray]:
        """Yields the model's ids for each segment of a file, and counts the unfinished segments."""
        for segments in self._read_batches(path):
            for token_ids in self._predict_tokens(segments):
                if self._model.output_vocabulary.eos_id not in token_ids:
                    self.num_unfinished += 1
                yield token_ids

    def _read_batches(self, path: str | os.PathLike[str]) -> Iterator[list[np.ndarray]]:
        """Yields a file's segments as raw frames, a batch at a time. The last may be short."""
        blocks = audio_files.stream_audio(path, self._segment_samples)
        segments = (
            framing.mark_frames(frames, self._segment_frames)
            for frames in framing.cut_segments(
                blocks, self._segment_frames, self._spectrogram_config
            )
        )
        while batch := list(itertools.islice(segments, self._batch_size)):
            yield batch

    def _predict_tokens(self, segments: list[np.ndarray]) -> np.ndarray:
        """Returns the token ids, [segments, target length], for at most one batch of segments."""
        # A batch is decoded until its last row ends. A real segment as filler adds no time.
        filler = [segments[-1]] * (self._batch_size - len(segments))
        shapes = self._model.input_shapes(self._batch_size)
        batch = {
            "encoder_input_tokens": np.stack(segments + filler),
            "decoder_input_tokens": np.zeros(shapes["decoder_input_tokens"], np.int32),
        }
        return np.asarray(self._predict_batch(self._params, batch))[: len(segments)]


def restore(model: TranscriptionModel, checkpoint: str) -> dict[str, jax.Array]:
    """Returns a model's weights from a checkpoint in either of T5X's formats.

    Raises:
        InputError: The checkpoint is damaged, or is of a model with other settings.
    """
    partitioner = partitioning.PjitPartitioner(num_partitions=1)
    initializer = utils.TrainStateInitializer(
        optimizer_def=None,
        init_fn=model.get_initial_variables,
        input_shapes=model.input_shapes(1),
        partitioner=partitioner,
    )
    # Not strict, because the checkpoint also holds the state of an optimizer.
    config = dataclasses.replace(runs.restore_config(checkpoint), strict=False, dtype="float32")
    use_orbax = model_dir.uses_orbax(checkpoint)
    try:
        state, _ = utils.create_checkpoint_manager_and_restore(
            initializer,
            partitioner,
            config,
            config.path,
            fallback_init_rng=None,
            use_orbax=use_orbax,
        )
    except (ValueError, KeyError, OSError) as error:
        first_line = str(error).strip().splitlines()[0]
        cause = first_line[:_MAX_CAUSE_CHARACTERS]
        raise InputError(f"{checkpoint} is damaged, or has other settings: {cause}") from None
    model.check_weights(state.params)
    return state.params
