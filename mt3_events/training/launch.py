"""Runs T5X's training in this process, as `python -m t5x.train` does in its own."""

import functools
import pathlib
from collections.abc import Mapping
from typing import Any

import gin
import jax
import seqio
import t5x.train
import tensorflow as tf
from absl import flags
from absl import logging as absl_logging
from t5x import gin_utils

import __main__ as main_script
from mt3_events.base.errors import InputError
from mt3_events.preprocessors.graph import stated_cause
from mt3_events.training import batches, gin_values, run_checks, saved_config, stream_position
from mt3_events.training.models import TranscriptionModel
from mt3_events.training.run_plan import GIN_ERRORS, RunPlan, one_line

# Where `include` looks. The second is for T5X's own files, such as 't5x/configs/runs/finetune.gin'.
_GIN_SEARCH_PATHS = (".", str(pathlib.Path(t5x.train.__file__).parents[1]))


def run_training(plan: RunPlan, verbose: bool = False) -> None:
    """Trains a model, and returns once its last checkpoint, loss and scores have been written.

    gin's configuration is global, so a process can do this once.

    Args:
        plan: The gin settings for `t5x.train`.
        verbose: Whether to show T5X's log, and gin's errors in full.

    Raises:
        InputError: The gin settings are wrong, or the data or the checkpoint does not fit them.
    """
    _start_t5x_log(verbose)
    tf.config.set_visible_devices([], "GPU")  # TensorFlow would take the memory that JAX needs.
    configure(plan, verbose)
    try:
        gin.get_configurable(train)()
    except tf.errors.InvalidArgumentError as error:
        cause = stated_cause(error)
        if cause is None or verbose:
            raise
        raise InputError(cause) from None
    jax.effects_barrier()


def register_tasks_of(folder: str) -> tuple[int, Mapping[str, int]]:
    """Registers the tasks of a run as it last had them, and returns its seed and its lengths.

    Raises:
        InputError: The directory does not record the run's settings and its stream, or its
            data has been built again.
    """
    saved = saved_config.read(folder)
    phases = stream_position.read(folder)
    if saved is None or not phases:
        raise InputError(f"{folder} holds no run with a config.gin and a {stream_position.FILE}")
    _start_t5x_log(verbose=False)
    configure(RunPlan([], {}, saved))
    dataset_config = gin_values.script_argument("train_dataset_cfg")  # Making it registers them.
    provider = seqio.get_mixture_or_task(dataset_config.mixture_or_task_name)
    if phases[-1].data not in ("", batches.data_version(provider)):
        raise InputError(f"The data has changed since {folder} trained, so its examples are gone")
    return phases[-1].seed, dataset_config.task_feature_lengths


def configure(plan: RunPlan, verbose: bool = False) -> None:
    """Reads a run's settings into gin's configuration, and locks that.

    Raises:
        InputError: gin refuses them. With `verbose`, gin's own error is raised instead.
    """
    _offer_train_as_main()
    for path in _GIN_SEARCH_PATHS:
        gin.add_config_file_search_path(path)
    try:
        plan.parse()
        plan.check_macros()
        gin_utils.parse_gin_flags([], [], [])  # Logs the configuration, and locks it.
    except GIN_ERRORS as error:
        if verbose or isinstance(error, InputError):
            raise
        raise InputError(f"The gin settings are wrong: {one_line(error)}") from None


@functools.wraps(t5x.train.train)
def train(**options: Any) -> Any:
    """Calls T5X's `train`. This is the function that gin files know as `train_script.train`."""
    # A recorded `config.gin`, or a user's own file, may make its model without this check.
    if isinstance(options.get("model"), TranscriptionModel):
        run_checks.checked(options["model"].settings)
    # The `config.gin` of a stored run without `stream.json` does not name this function.
    exact_batches = functools.partial(batches.get_dataset, model_dir=options.get("model_dir", ""))
    return t5x.train.train(**{"get_dataset_fn": exact_batches, **options})


def _offer_train_as_main() -> None:
    """Makes `train` a function of the module `__main__`, as it is under `python -m t5x.train`.

    Gin files for T5X say `import __main__ as train_script`, and gin has no hook to redirect an
    import. gin also writes the function's module into the run's `config.gin`, which T5X's script
    can use again only if that module is `__main__`.
    """
    train.__module__ = "__main__"
    vars(main_script)["train"] = train
    gin.register(train)


def _start_t5x_log(verbose: bool) -> None:
    """Sends the log of T5X and its libraries to standard error: all of it, or only the errors."""
    # absl lets no flag be read before this. They all keep their defaults.
    flags.FLAGS.mark_as_parsed()
    absl_logging.use_absl_handler()
    absl_logging.set_verbosity(absl_logging.INFO if verbose else absl_logging.ERROR)
