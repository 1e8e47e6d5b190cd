"""Checks gin's whole configuration as T5X's train, eval or infer starts."""

import functools
import importlib
import logging
from typing import Any

import jax
import seqio

from mt3_events.base.errors import InputError
from mt3_events.pipeline.task import TranscriptionTask
from mt3_events.training import gin_values, model_dir, saved_config
from mt3_events.training.settings import ModelSettings, token_differences

_logger = logging.getLogger(__name__)
_DATASET_PARAMETERS = (
    "dataset_cfg",
    "train_dataset_cfg",
    "train_eval_dataset_cfg",
    "infer_eval_dataset_cfg",
)


def checked(settings: ModelSettings) -> ModelSettings:
    """Checks a model against the run that gin describes, and warns of macros that nothing reads.

    The gin files pass the model's settings through this, so it runs before T5X writes anything,
    and whichever file names the tasks. T5X itself compares only vocabularies, which show neither
    the encoding nor the grouping.

    Args:
        settings: Those of the model.

    Returns:
        `settings`.

    Raises:
        InputError: A task, or the checkpoint to evaluate, has other tokens than the model.
    """
    _warn_of_unused_settings()
    for parameter in _DATASET_PARAMETERS:
        dataset_config = gin_values.script_argument(parameter)
        if dataset_config is not None:
            for task in tasks_of(dataset_config):
                check_task(task, settings)
    restore_config = gin_values.script_argument("restore_checkpoint_cfg")
    if restore_config is not None and isinstance(restore_config.path, str):
        model_dir.check_tokens(restore_config.path, settings, "the model in the gin settings")
    return settings


def check_task(task: seqio.Task, settings: ModelSettings) -> None:
    """Raises InputError if a task has other tokens or frames than a model, and states them."""
    if not isinstance(task, TranscriptionTask):
        return
    differences = token_differences(task.options.token_format, settings.tokens)
    if differences:
        raise InputError(f"The task {task.name} has other tokens than the model: {differences}")
    frames = task.options.spectrogram_config
    model_dir.check_frames(
        f"The task {task.name}", frames, "the model", settings.spectrogram_config
    )


def tasks_of(dataset_config: Any) -> list[seqio.Task]:
    """Returns the tasks that one of T5X's `DatasetConfig`s stands for."""
    if dataset_config.module:
        importlib.import_module(dataset_config.module)
    provider = seqio.maybe_get_mixture_or_task(dataset_config.mixture_or_task_name)
    return list(seqio.get_subtasks(provider))


def _warn_of_unused_settings() -> None:
    unused = gin_values.defined_macros() - gin_values.used_macros() - {saved_config.FLAGS_MACRO}
    for name in sorted(unused):
        warn_once(f"{name} is set, but this run does not read it.")


@functools.cache
def warn_once(message: str) -> None:
    """Warns only the first time, and only in the first of a run's processes.

    gin calls a function anew for each reference to it.
    """
    if jax.process_index() == 0:
        _logger.warning(message)
