"""Tells which models differ only in their seed."""

import os

from mt3_events.files.digests import digest
from mt3_events.training import learnt, model_dir, saved_config

_SEEDS = ("RANDOM_SEED", "DATA_SEED")


def describe(model: str | os.PathLike[str], *how_scored: object) -> dict[str, str]:
    """Returns a model's `name`, its `seed`, and as `recipe` a digest of all else that made it.

    Args:
        model: A model directory, or a checkpoint in one.
        *how_scored: What else makes a difference to its scores, such as the step.
    """
    run_dir = model_dir.settings_file(model).parent
    saved = saved_config.read(os.fspath(run_dir))
    if saved is None:
        return {"name": run_dir.name}
    lines = saved_config.setting_lines(saved.text)
    seeds = [line for line in lines if line.startswith(_SEEDS)]
    settings = [line for line in lines if line not in seeds]
    # The settings do not show a rebuilt dataset, nor the checkpoint that a run started from.
    music = sorted(file.name for file in (run_dir / learnt.FOLDER).glob("*"))
    has_drawn_seed = any(line.endswith("None") for line in seeds)
    return {
        "name": run_dir.name,
        "seed": os.fspath(run_dir) if has_drawn_seed else ", ".join(seeds),
        "recipe": digest(
            repr([settings, music, saved.macro("CHECKPOINT_PATH"), how_scored]).encode()
        ),
    }
