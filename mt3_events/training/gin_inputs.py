"""Turns the options of `mt3-events train` into a gin file and gin bindings."""

import difflib
import pathlib
import re
from collections.abc import Sequence

from mt3_events.base import text_files
from mt3_events.base.errors import InputError

SHIPPED_CONFIGS = ("tiny", "mt3", "ismir2021", "finetune")
_SHIPPED_DIR = pathlib.Path(__file__).parents[1] / "gin"
_MAX_MIXTURE_NAME_LENGTH = 100
_MACRO_USE = re.compile(r"%(\w+)")
# A letter or an underscore, or the start of a path: ~, /, ./ or ../
_START_OF_WORD_OR_PATH = re.compile(r"[^\W\d]|[~/]|\.+/")
_CONSTANTS = ("True", "False", "None")


def find_config(config: str, checkpoint: str | None) -> pathlib.Path:
    """Returns the gin file that `--config` names.

    Args:
        config: The name of a shipped configuration, or the path of a gin file.
        checkpoint: The weights to start from, if any.

    Raises:
        InputError: There is no such file, or `finetune` has no checkpoint.
    """
    file = _SHIPPED_DIR / f"{config}.gin" if config in SHIPPED_CONFIGS else pathlib.Path(config)
    if not file.is_file():
        raise InputError(f"--config {file}: expected {', '.join(SHIPPED_CONFIGS)} or a gin file")
    if config == "finetune" and not checkpoint:
        raise InputError("--config finetune needs --checkpoint")
    return file


def option_bindings(
    datasets: Sequence[str],
    *,
    data_dir: str | None,
    model_dir: str,
    steps: int | None,
    batch_size: int | None,
    checkpoint: str | None,
) -> list[str]:
    """Returns a binding of a macro for each option. One that is None is left to the gin file."""
    is_mixture = len(datasets) > 1
    macros = {
        "DATASET": "_and_".join(datasets)[:_MAX_MIXTURE_NAME_LENGTH],
        "DATASETS": list(datasets) if is_mixture else None,
        "DATA_DIR": data_dir,
        "MODEL_DIR": model_dir,
        "TRAIN_STEPS": steps,
        "BATCH_SIZE": batch_size,
        "CHECKPOINT_PATH": checkpoint,
    }
    return [f"{name}={value!r}" for name, value in macros.items() if value is not None]


def user_binding(text: str, config_file: pathlib.Path) -> str:
    """Checks a `--gin NAME=VALUE`, and quotes the value if it is a bare word or path.

    Args:
        text: The binding as the user typed it.
        config_file: The gin file of the run.

    Returns:
        The binding in gin's syntax.

    Raises:
        InputError: It sets a macro that no gin file reads, which gin itself would accept.
    """
    name, _, value = (part.strip() for part in text.partition("="))
    known_macros = _macros_in_use(config_file)
    is_macro = "." not in name
    if is_macro and name not in known_macros:
        nearest = ", ".join(difflib.get_close_matches(name.upper(), known_macros, cutoff=0))
        raise InputError(f"--gin {name}: no gin file reads this; the nearest names are {nearest}")
    if _START_OF_WORD_OR_PATH.match(value) and value not in _CONSTANTS:
        return f"{name}={value!r}"
    return text


def _macros_in_use(config_file: pathlib.Path) -> set[str]:
    """Returns the macros that a gin file, those beside it and the shipped ones read."""
    files = [*_SHIPPED_DIR.glob("*.gin"), *config_file.parent.glob("*.gin"), config_file]
    return {macro for file in files for macro in _MACRO_USE.findall(text_files.read(file))}
