"""Checks the output folder of `t5x.eval` or `t5x.infer`, before either writes to it."""

import jax
from etils import epath
from jax.experimental import multihost_utils

from mt3_events.base.errors import InputError
from mt3_events.files import outputs
from mt3_events.training import gin_values, model_dir, run_checks

_REMEDY = "name another output folder, or pass --gin.OVERWRITE=True"


def claim(path: str, overwrite: bool = False) -> str:
    """Refuses a folder with earlier results, or with `overwrite` has T5X make them anew.

    Args:
        path: The output folder, which need not exist.
        overwrite: The macro `OVERWRITE`.

    Returns:
        `path`.

    Raises:
        InputError: It is a model directory, or holds results and `overwrite` is off.
    """
    folder = epath.Path(path)
    if (folder / model_dir.SETTINGS_FILE).exists() or model_dir.whole_checkpoints(folder):
        raise InputError(
            f"{path} holds a model, whose files are never replaced. Name another output folder, "
            "such as one inside it"
        )
    # Jobs that each infer a shard share a folder. Only the first writes the settings.
    shard = gin_values.script_argument("shard_id") or 0
    results = ["config.gin", "model-info.txt"] if shard == 0 else []
    # By these, T5X would skip work that it has done, with whatever checkpoint.
    progress = ["eval.*.ckpt"]
    dataset_config = gin_values.script_argument("dataset_cfg")
    for task in run_checks.tasks_of(dataset_config) if dataset_config else []:
        results += [f"{task.name}-*-{shard:05}-of-*", f"inference_eval/{task.name}-*"]
        progress += [f"{task.name}-*-{shard:05}-of-*.COMPLETED", f"tmp-{task.name}-{shard:05}-of-*"]

    existing = [file for pattern in results + progress for file in folder.glob(pattern)]
    if existing and not overwrite:
        raise InputError(f"{existing[0]} exists; {_REMEDY}")
    # No process may write before all have looked.
    multihost_utils.sync_global_devices("output folder checked")
    if jax.process_index() == 0:
        for file in [file for pattern in progress for file in folder.glob(pattern)]:
            if file.is_dir():
                file.rmtree()
            else:
                file.unlink()
    multihost_utils.sync_global_devices("output folder ready")
    return path


def check_file(file: epath.Path, overwrite: bool) -> None:
    """Raises InputError unless a result may be written to `file`. The message names the macro."""
    if file.exists() and not overwrite:
        raise InputError(f"{file} exists; {_REMEDY}")
    outputs.check_output(file, inputs=[], overwrite=overwrite)
