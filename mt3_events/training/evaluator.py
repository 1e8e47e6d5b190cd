"""seqio's Evaluator, made to decode as `transcribe` does instead of with T5X's beam search."""

import functools
import itertools
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import seqio
import tensorflow as tf
from etils import epath
from jax.experimental import multihost_utils

from mt3_events.curation.learnt_music import known_in_dataset
from mt3_events.metrics import coverage
from mt3_events.notes import timing
from mt3_events.pipeline.task import TranscriptionTask
from mt3_events.sampling.data_dirs import find_dataset
from mt3_events.training import gin_values, learnt
from mt3_events.training.as_trained import as_trained
from mt3_events.training.decoding.segment_decoder import Segment, SegmentDecoder
from mt3_events.training.settings import DEFAULT_DECODING, ModelSettings

_ROWS_ON_A_CPU = 8
_ROWS_ON_AN_ACCELERATOR = 128


class Evaluator:
    """The `inference_evaluator_cls` of T5X's train and eval.

    It decodes the transcription tasks itself, on one device of each process. Other tasks are
    left to T5X.

    Args:
        settings: Those of the model.
        decoding: `greedy` or `grammar`, as for `Transcriber`; or `t5x`, for T5X's beam search.
        make: Makes the `seqio.Evaluator` that does all the rest, with its loggers.
        score_leaks: Whether the pieces that the model has learnt from are scored too.
        **options: T5X's arguments for that.
    """

    def __init__(
        self,
        settings: ModelSettings,
        decoding: str = DEFAULT_DECODING,
        make: Callable[..., seqio.Evaluator] = seqio.Evaluator,
        score_leaks: bool = False,
        **options: Any,
    ) -> None:
        num_rows = _ROWS_ON_A_CPU if jax.default_backend() == "cpu" else _ROWS_ON_AN_ACCELERATOR
        self._decoder = None if decoding == "t5x" else SegmentDecoder(settings, num_rows, decoding)
        self._settings = as_trained(settings)
        if options.get("log_dir"):  # seqio's JSONLogger takes it to be there.
            epath.Path(options["log_dir"], "inference_eval").mkdir(parents=True, exist_ok=True)
        self._seqio = make(**options)
        run_dir = gin_values.bound_value("%MODEL_DIR")
        if run_dir and not score_leaks and jax.process_index() == 0:  # The others give no scores.
            _leave_out_leaks(self.eval_tasks, run_dir)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._seqio, name)

    def evaluate(self, *, predict_fn: Any, **options: Any) -> Any:
        """Evaluates as seqio does, with other predictions than those of `predict_fn`."""
        predict = functools.partial(self._predict, predict_fn)
        return self._seqio.evaluate(predict_fn=predict, **options)

    def _predict(self, of_t5x: Any, dataset: tf.data.Dataset) -> list[tuple[int, np.ndarray]]:
        """Returns the ids of each of a task's segments, with its index."""
        (task,) = [t for t in self.eval_tasks if self.cached_model_datasets[t.name] is dataset]
        examples = self.cached_task_datasets[task.name]
        has_segments = isinstance(task, TranscriptionTask) and "is_last" in examples.element_spec
        if self._decoder is None or not has_segments:
            return of_t5x(dataset)
        # T5X shows an evaluator the weights only as this argument of its own function.
        params = jax.tree.map(_on_one_device, of_t5x.keywords["train_state"].params)
        rows: list[int] = []

        def own_segments() -> Iterator[Segment]:
            for row, segment in _of_this_process(self._segments(examples)):
                rows.append(row)
                yield segment

        decoded = list(self._decoder.decode(params, own_segments()))
        num_segments = int(multihost_utils.process_allgather(np.int32(len(rows))).sum())
        ids = np.zeros((num_segments, self._settings.lengths["targets"]), np.int32)
        for row, segment in zip(rows, decoded, strict=True):
            ids[row, : len(segment.ids)] = segment.ids
        # Each row is zero in all processes but one.
        return list(enumerate(multihost_utils.process_allgather(ids).sum(axis=0)))

    def _segments(self, examples: tf.data.Dataset) -> Iterator[Segment]:
        settings = self._settings
        codec = settings.tokens.codec
        for example in examples.as_numpy_iterator():
            frames = example["inputs"]
            num_steps = timing.steps_of_segment(
                int(example["first_frame"]),
                len(frames),
                example["is_last"],
                codec,
                settings.spectrogram_config,
            )
            if settings.log_mel_in_model:
                frames = frames[:, :-1]  # Without the marks.
            labelled, _ = coverage.from_bytes(example["coverage"])
            yield Segment(
                int(example["unique_id"][0]),
                frames,
                settings.log_mel_in_model,
                num_steps,
                settings.request_for(labelled),
            )


def _leave_out_leaks(tasks: Sequence[seqio.Task], run_dir: str) -> None:
    music = learnt.read(run_dir)
    for task in tasks:
        if isinstance(task, TranscriptionTask):
            dataset = find_dataset(task.options.prefix, task.options.data_dir)
            known = known_in_dataset(music, dataset, task.options.stored_split("eval"))
            learnt.say_what_is_left_out(known, remedy="SCORE_LEAKS = True")
            task.leave_out(known)


def _of_this_process(segments: Iterator[Segment]) -> Iterator[tuple[int, Segment]]:
    """Deals whole pieces out to the processes in turn, and yields this one's with their rows."""
    row = 0
    for number, (_, piece) in enumerate(itertools.groupby(segments, operator.attrgetter("piece"))):
        for segment in piece:
            if number % jax.process_count() == jax.process_index():
                yield row, segment
            row += 1


def _on_one_device(array: jax.Array) -> jax.Array:
    if not array.is_fully_addressable:
        array = multihost_utils.process_allgather(array, tiled=True)
    return jnp.asarray(np.asarray(array), jnp.float32)
